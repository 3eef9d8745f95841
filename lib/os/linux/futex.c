/* futex.c: futex.h for Linux. */
#include "os/futex.h"

#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "os/deadline.h"

/* From <linux/futex.h>, which musl's compiler lacks. */
enum {
	FUTEX_WAIT,
	FUTEX_WAKE
};

/*
 * SYS_futex takes the kernel's own times, whatever the width of the C library's time_t. They are
 * longs, except on x32 and on the newer 32-bit CPUs that have only the 64-bit call.
 */
#ifndef SYS_futex
#define SYS_futex SYS_futex_time64
#endif
#if defined(__x86_64__) || (defined(SYS_futex_time64) && SYS_futex == SYS_futex_time64)
typedef int64_t futex_time;
#else
typedef long futex_time;
#endif

#ifdef __GLIBC__
/* A bare system call is no cancellation point, so cancellation is let in for just its length. */
static int cancellable_wait(shared32 *word, uint32_t expected, const futex_time *timeout)
{
	int type;

	pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &type); /* NOLINT(cert-pos47-c) */
	int error = syscall(SYS_futex, word, FUTEX_WAIT, expected, timeout) ? -errno : 0;

	pthread_setcanceltype(type, &type);
	return error;
}
#else
/*
 * In musl 1.2.3, asynchronous cancellation runs destructors on a misaligned stack. But its
 * deferred kind also sends a signal, which ends any wait that has a timeout. One that comes just
 * before the wait begins is missed, so the timeout is kept short.
 */
static int cancellable_wait(shared32 *word, uint32_t expected, const futex_time *timeout)
{
	static const futex_time longest[] = {10, 0};

	if (!timeout || timeout[0] >= longest[0])
		timeout = longest;
	pthread_testcancel();
	int error = syscall(SYS_futex, word, FUTEX_WAIT, expected, timeout) ? -errno : 0;

	if (error == -EINTR)
		pthread_testcancel();
	return error;
}
#endif

int nu_futex_wait(shared32 *word, uint32_t expected, int64_t deadline)
{
	int64_t left = deadline_timeout(deadline);
	futex_time timeout[] = {(futex_time)(left / SECOND), (futex_time)(left % SECOND)};
	int error = cancellable_wait(word, expected, deadline == NEVER ? NULL : timeout);

	return error == -EAGAIN || error == -EINTR || error == -ETIMEDOUT ? 0 : error;
}

int nu_futex_wake(shared32 *word)
{
	return syscall(SYS_futex, word, FUTEX_WAKE, 1) < 0 ? -errno : 0;
}
