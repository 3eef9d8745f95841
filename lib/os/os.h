/* os.h: what differs between systems, from linux.c or bsd.c. Failures are a negative errno. */
#ifndef NUDGE_OS_OS_H
#define NUDGE_OS_OS_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef NUDGE_KQUEUE
#define HAVE_EVENTFD 0
#define HAVE_THREAD_SIGNALS 0
#else
#define HAVE_EVENTFD 1
#define HAVE_THREAD_SIGNALS 1
#endif

/* Names this process's pid namespace, or is 0 if that cannot be told. Async-signal-safe. */
uint64_t nu_os_pid_space(void);

/* Names the calling thread for nu_os_signal(). */
pid_t nu_os_thread(void);

/* Signals one thread where the system can, else its process. Async-signal-safe. */
int nu_os_signal(pid_t pid, pid_t thread, int signo);

/* Opens the FIFO @inode by way of @pid's @fd, when its name is gone. Async-signal-safe. */
int nu_os_borrow_fifo(pid_t pid, int fd, uint32_t inode);

/* A page that reads as zero in every child, or NULL. */
void *nu_os_wiped_on_fork(void);

/* Makes a file that has no name and can hold locks. */
int nu_os_lock_file(void);

/* Grows a file to @size, with real storage, so that touching it cannot raise SIGBUS. */
int nu_os_reserve(int fd, size_t size);

/* Makes a non-blocking, close-on-exec eventfd, or pipe. */
int nu_os_eventfd(void);
int nu_os_pipe(int ends[2]);

int nu_os_random(uint64_t *value);

#endif
