/*
 * number.h: numbers as a user types them on a command line. Blanks and a + may come first.
 * Each parser returns false unless the whole text is a number of its kind, and none is negative.
 */
#ifndef COMMON_NUMBER_H
#define COMMON_NUMBER_H

#include <stdbool.h>
#include <stdint.h>

/* The longest duration, which in nanoseconds can still be added to the time. */
#define MAX_SECONDS 1000000000

bool parse_decimal(const char *text, uint64_t *value);
bool parse_octal(const char *text, uint64_t *value);
/* A whole number of bytes, or of K, M or G, which are powers of 1024: 64K, 64kb and "64 KiB". */
bool parse_size(const char *text, uint64_t *bytes);
/* Seconds, with or without a fraction or an "s" at the end: 10, 0.25 and 2s. */
bool parse_duration(const char *text, int64_t *nanoseconds);

#endif
