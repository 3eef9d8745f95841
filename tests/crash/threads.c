/* SPDX-License-Identifier: MIT */
/*
 * threads.c: members that are threads of one process, which ThreadSanitizer can see.
 * The chaos run's workers use the bus, and then handlers change under a running dispatch.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "chaos.h"
#include "checker.h"
#include "support/clock.h"
#include "support/states.h"
#include "support/threads.h"

#define ROUNDS 30
#define CHANGERS 2
#define CHANGES 100

/* == Members == */

static void *run_worker(void *number)
{
	work((int)(intptr_t)number, (intptr_t)number + 1);
	return NULL;
}

/* The journals are rings, so they must be checked while the workers run. */
static bool check_and_see_if_done(void)
{
	check_journals();
	return all_workers_are_done();
}

static void settle(void)
{
	POLL_UNTIL(check_and_see_if_done());
}

static void test_members(void)
{
	pthread_t threads[WORKERS];

	for (int number = 0; number < WORKERS; number++)
		threads[number] = start_thread_with(run_worker, (void *)(intptr_t)number);
	settle();
	for (int round = 0; round < ROUNDS; round++) {
		for (int number = WITNESS + 1; number < WORKERS; number++)
			assign(number, round % 3 ? 3 : 300);
		settle();
	}
	MUST(nudge_broadcast(bus, QUIT));
	for (int number = 0; number < WORKERS; number++)
		result_of(threads[number]);
	expect_bus_empty();
	printf("%d threads passed %llu batches\n", WORKERS,
	       (unsigned long long)checked_so_far().batches);
}

/* == Handlers == */

/*
 * Only nudge_on() and nudge_off() may order the two threads that use the plain fields, or a race
 * would be hidden. So they take turns by polling relaxed flags, and not at a gate.
 */
struct handler_state {
	pid_t changer; /* the thread that installed the handler */
	bool installed;
	unsigned runs;
	atomic_bool entered, removing;
};

static struct nudge_member *dispatcher;

static void handle(struct nudge_member *me, uint64_t reason, void *data)
{
	struct handler_state *state = data;

	(void)me, (void)reason;
	atomic_store_explicit(&state->entered, true, memory_order_relaxed);
	POLL_UNTIL(atomic_load_explicit(&state->removing, memory_order_relaxed));
	await_process_asleep(state->changer); /* in nudge_off(), which waits for this handler */
	EXPECT(state->installed);
	state->runs++;
}

static void *change_handlers(void *number)
{
	uint64_t reason = NUDGE_REASON(10 + (intptr_t)number);

	for (int i = 0; i < CHANGES; i++) {
		struct handler_state *state = calloc(1, sizeof *state);

		EXPECT(state);
		state->changer = (pid_t)syscall(SYS_gettid);
		state->installed = true;
		MUST(nudge_on(dispatcher, reason, handle, state));
		MUST(nudge_send(bus, nudge_self(dispatcher), reason));
		POLL_UNTIL(atomic_load_explicit(&state->entered, memory_order_relaxed));
		/* The dispatch for this second send races with the removal and the next handler. */
		MUST(nudge_send(bus, nudge_self(dispatcher), reason));
		atomic_store_explicit(&state->removing, true, memory_order_relaxed);
		MUST(nudge_off(dispatcher, reason));
		EXPECT(state->runs > 0);
		state->installed = false;
		free(state);
	}
	MUST(nudge_send(bus, nudge_self(dispatcher), NUDGE_REASON((intptr_t)number)));
	return NULL;
}

static void test_handlers(void)
{
	uint64_t all_done = NUDGE_REASON(CHANGERS) - 1;
	pthread_t threads[CHANGERS];

	MUST(nudge_join(bus, NULL, &dispatcher));
	for (int number = 0; number < CHANGERS; number++)
		threads[number] = start_thread_with(change_handlers, (void *)(intptr_t)number);
	for (uint64_t left = 0; (left & all_done) != all_done; left |= nudge_dispatch(dispatcher))
		MUST(nudge_wait(dispatcher, NUDGE_FOREVER, NULL));
	for (int number = 0; number < CHANGERS; number++)
		result_of(threads[number]);
	nudge_leave(dispatcher);
	printf("%d handlers were removed under dispatch\n", CHANGERS * CHANGES);
}

int main(void)
{
	open_small_bus();
	board_open();
	test_members();
	test_handlers();
	nudge_bus_close(bus);
	return 0;
}
