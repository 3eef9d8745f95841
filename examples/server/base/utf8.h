/* utf8.h: text as PostgreSQL defines it, which is well-formed UTF-8 without a zero byte. */
#ifndef SERVER_UTF8_H
#define SERVER_UTF8_H

#include <stddef.h>
#include <stdint.h>

/* How many of the first @size bytes are whole, valid characters. */
size_t utf8_span(const char *data, size_t size);
/* How many characters there are in the first @size bytes of text. */
size_t utf8_length(const char *text, size_t size);
/* Write a character in at most four bytes, and return their end. */
char *utf8_put(char *to, uint32_t character);

#endif
