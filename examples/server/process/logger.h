/*
 * logger.h: keeps a standard error that is slow, or that nobody reads, from holding up the server.
 * A process of its own writes the log, and lines for which it has no room are counted and dropped.
 */
#ifndef SERVER_LOGGER_H
#define SERVER_LOGGER_H

#include <stdbool.h>
#include <stdint.h>

/* From now on log_line() never waits, here or in a child. Returns false having logged why. */
bool logger_start(void);
/* Give the logger a moment to write the last lines. Every other child must have ended. */
void logger_stop(void);
/* How many lines have been dropped. */
uint64_t logger_lost_lines(void);

#endif
