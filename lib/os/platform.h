/*
 * platform.h: what the chosen back ends can do.
 *
 * There are two sets: Linux's, and those of macOS and the BSDs, for which the build defines
 * NUDGE_KQUEUE. Code outside os/ tests these values with a plain `if`, so that every platform's
 * compiler sees all of it.
 */
#ifndef NUDGE_OS_PLATFORM_H
#define NUDGE_OS_PLATFORM_H

#ifdef NUDGE_KQUEUE
#define HAVE_EVENTFD 0
#define HAVE_FUTEX 0
#define HAVE_PRIVATE_LOCKS 0
#define HAVE_THREAD_SIGNALS 0
#else
#define HAVE_EVENTFD 1
#define HAVE_FUTEX 1
#define HAVE_PRIVATE_LOCKS 1  /* see locks.h */
#define HAVE_THREAD_SIGNALS 1 /* a signal can be sent to one thread of another process */
#endif

#endif
