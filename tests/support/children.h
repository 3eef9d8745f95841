/*
 * children.h: starting, signalling and awaiting child processes.
 *
 * Every call that takes a pid first has the kernel confirm that it names a child of the caller
 * that is not yet buried. So no signal can go to 0, to -1 or to a stranger who has the pid now.
 *
 * A child that has ended stays a zombie until bury(). While it does, its pid is not given out
 * again, so a signal that the library sends late reaches nobody.
 */
#ifndef SUPPORT_CHILDREN_H
#define SUPPORT_CHILDREN_H

#include <stdbool.h>
#include <sys/types.h>

/* As fork(), but it does not fail. */
pid_t fork_child(void);

/* Likewise, and the child is killed when the thread that forked it ends. Linux only. */
pid_t fork_tied_child(void);

void signal_child(pid_t child, int signal);

/* Wait until @child has stopped. Returns the signal that stopped it; fails if it ends instead. */
int await_stop(pid_t child);

/* Wait until @child has ended. */
void await_end(pid_t child);

/* Kill @child and wait until it has ended. Fails if it had ended in another way. */
void kill_child(pid_t child);

/* Fail if @child, which is not being traced, has ended. */
void expect_running(pid_t child);

/* Wait until @child has ended, and release its pid. Returns its wait status. */
int bury(pid_t child);

/* Likewise, and fail unless it exited with 0. Or the same for the next child to end. */
void await_success(pid_t child);
void await_success_of_any(void);

/* Kill the caller's parent if that is @expected, and not a process that has adopted the caller. */
void kill_parent(pid_t expected);

/* Signal handlers still run. */
_Noreturn void idle_until_killed(void);

#endif
