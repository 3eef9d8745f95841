/* session.h: the one bus that a command opens, and the one member as which it may join. */
#ifndef CTL_SESSION_H
#define CTL_SESSION_H

#include <nudge.h>
#include <stdbool.h>

#include "options.h"

/* These return NULL, having explained why. session_end() releases what they return. */
struct nudge_bus *session_open(const char *path);
/* A NULL @name is "nudgectl". */
struct nudge_member *session_join(const char *name, uint32_t flags);

/* Explain a library error from an attempt to @verb the bus, and return EXIT_FAILURE. */
int bus_failure(const char *verb, const char *path, int error);
/* Returns EXIT_FAILURE, having explained why, if the bus has been removed since it was opened. */
int session_check(void);

/* When the request's --timeout, or else @fallback, ends if it starts now. */
int64_t deadline_of(const struct request *request, int64_t fallback);
/* Wait for any reason, for a second at most. False past @deadline, or if session_over(). */
bool session_wait(int64_t deadline);
/* Whether a signal, or an error that has been explained, has ended the waiting. */
bool session_over(void);
/* Whether a signal has. */
bool session_interrupted(void);
/*
 * The exit status once session_wait() has given false, after @count of the @wanted @things. With
 * no --count, @wanted is 0, and running out of time is no failure.
 */
int session_outcome(uint64_t count, uint64_t wanted, const char *things);

/* Leave the bus, then die of the signal that interrupted the session, if one did. */
void session_end(void);

#endif
