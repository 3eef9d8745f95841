/*
 * self_test.c: the guards of the support library, which no other test would miss if they broke.
 * It sends only signal 0, which a broken guard would let through without harm.
 */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "children.h"
#include "expect.h"
#include "gate.h"
#include "states.h"

#define REFUSED 42 /* an exit status */

static void exit_if_refused(enum outcome outcome, const char *text)
{
	_exit(outcome == FAILED && strstr(text, "not the pid of a child") ? REFUSED : EXIT_FAILURE);
}

static pid_t own_group(void)
{
	return 0;
}

static pid_t everybody(void)
{
	return -1;
}

static pid_t buried_child(void)
{
	pid_t child = fork_child();

	if (child == 0)
		_exit(EXIT_SUCCESS);
	await_success(child);
	return child;
}

static void expect_exit(pid_t child, int expected)
{
	int status = bury(child);

	EXPECT(WIFEXITED(status));
	EXPECT_EQ(WEXITSTATUS(status), expected);
}

static void only_a_child_that_is_not_buried_can_be_signalled(void)
{
	static pid_t (*const targets[])(void) = {own_group, everybody, buried_child,
	                                         getpid,    getppid,   NULL};

	for (size_t i = 0; targets[i]; i++) {
		pid_t sender = fork_child();

		if (sender == 0) {
			report_outcomes_to(exit_if_refused);
			signal_child(targets[i](), 0);
			_exit(EXIT_SUCCESS);
		}
		signal_child(sender, 0);
		expect_exit(sender, REFUSED);
	}
}

static void a_waiter_passes_only_its_own_step_and_ends_with_an_abandoned_gate(void)
{
	struct gate *gate = gate_create();
	pid_t waiters[2];

	for (int i = 0; i < 2; i++) {
		waiters[i] = fork_child();
		if (waiters[i] == 0) {
			gate_await(gate, 1 + i);
			_exit(EXIT_SUCCESS);
		}
		await_process_asleep(waiters[i]);
	}
	gate_advance(gate);
	expect_exit(waiters[0], EXIT_SUCCESS);
	await_process_asleep(waiters[1]);
	gate_abandon(gate);
	expect_exit(waiters[1], EXIT_FAILURE);
}

int main(void)
{
	only_a_child_that_is_not_buried_can_be_signalled();
	a_waiter_passes_only_its_own_step_and_ends_with_an_abandoned_gate();
	return EXIT_SUCCESS;
}
