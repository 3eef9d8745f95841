/*
 * cancel.h: keeping thread cancellation out of steps that must finish.
 *
 * Calls such as open(), write() and close() are cancellation points. A thread that ended in one
 * could leave a lock held, an fd open, or a message published and its reader asleep. So the only
 * cancellation points that the library keeps are its sleeps and the caller's handlers.
 */
#ifndef NUDGE_OS_CANCEL_H
#define NUDGE_OS_CANCEL_H

#include <pthread.h>

/* Returns the state to restore. Async-signal-safe, as is the restoring. */
static inline int cancel_disable(void)
{
	int before;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before);
	return before;
}

static inline void cancel_restore(const int *before)
{
	int ignored;

	pthread_setcancelstate(*before, &ignored);
}

/* Disables cancellation until the end of the enclosing block. */
#define DEFER_CANCELLATION()                                                                       \
	const int cancellation_ __attribute__((cleanup(cancel_restore), unused)) = cancel_disable()

#endif
