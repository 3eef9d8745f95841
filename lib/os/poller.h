/*
 * poller.h: the kernel's side of a wait set, which is an epoll set or a kqueue.
 *
 * It hears three sources: the host's fds, the member's latch, and the exits of processes. A
 * failure is a negative errno. `inherited` means that the caller is a child of the process that
 * made the poller, and must free its own copy without disturbing the parent's.
 */
#ifndef NUDGE_OS_POLLER_H
#define NUDGE_OS_POLLER_H

#include <signal.h>
#include <stdint.h>
#include <sys/types.h>

#include "os/fd.h"

#define MAX_READY 256        /* the most that one wait reports */
#define NOT_ADDED UINT32_MAX /* in place of the events wanted of an fd that is not in the set */

/* How a latch's wake-up shows. One that has both an fd and a signal may be heard by either. */
struct latch_source {
	struct fd fd;
	bool is_eventfd;
	int signo; /* or 0 */
};

enum source {
	SOURCE_FD,
	SOURCE_LATCH,
	SOURCE_PROCESS
};

/* One thing that happened. An fd may be reported twice, for reading and for writing. */
struct ready {
	enum source source;
	int number;      /* of the fd, or of the exit_source */
	uint32_t events; /* NUDGE_READABLE, NUDGE_WRITABLE, NUDGE_HANGUP */
};

/* What reports a process's exit: a pidfd, or for a kqueue the pid in place of the fd's number. */
typedef struct fd exit_source;

int nu_poller_open(struct fd *poller, struct latch_source latch);
void nu_poller_close(struct fd *poller, bool inherited);

/*
 * Changes the events that are wanted of the host's @fd. @before is what the last call set, or
 * NOT_ADDED to add the fd. @after is NOT_ADDED to remove it. They must not both be NOT_ADDED.
 */
int nu_poller_set(struct fd poller, int fd, uint32_t before, uint32_t after);

/*
 * Makes a @source that is reported when @pid exits. A kqueue gives the same source for the same
 * pid, so unwatch a source only when no other watch has its number.
 */
int nu_poller_watch(struct fd poller, pid_t pid, exit_source *source);
void nu_poller_unwatch(struct fd poller, exit_source source, bool inherited);

/*
 * Blocks until @deadline at most, and returns how many entries of @ready it has filled in. That may
 * be 0 before the deadline, as after a signal or an eventfd's wake-up. @capacity is 1 to MAX_READY.
 * Unless @mask is NULL it is the signal mask to sleep with, and the caller must then restore its
 * own. It is a cancellation point.
 */
int nu_poller_wait(struct fd poller, int64_t deadline, const sigset_t *mask, struct ready *ready,
                   int capacity);

#endif
