/* log.h: the log on stderr, and the clock that deadlines are set by. */
#ifndef SERVER_LOG_H
#define SERVER_LOG_H

#include <stdint.h>

/* Write one whole line, whatever the text in it. */
__attribute__((format(printf, 1, 2))) void log_event(const char *format, ...);

/* Nanoseconds on the monotonic clock. */
int64_t now(void);

#endif
