/* reentry.c: handlers that fork, wait, or call back into the library or liburcu. */
#include "support/api.h"
#include "support/api/dispatching.h"
#include "support/trace.h"

#include <urcu/urcu-bp.h>

static pthread_t remover;

static void fork_during_removal(struct nudge_member *me, uint64_t reason, void *data)
{
	(void)me, (void)reason, (void)data;
	remover = start_thread(remove_reload);
	await_threads_asleep(getpid()); /* the remover now waits for this handler */
	fork_and_join();
}

TEST(a_handler_forks_while_another_thread_waits_to_remove_it)
{
	dispatcher = join();
	dispatch_one(RELOAD, fork_during_removal);
	result_of(remover);
}

static struct peer forked;

static void fork_and_return(struct nudge_member *me, uint64_t reason, void *data)
{
	(void)me, (void)reason, (void)data;
	if (!spawn(&forked))
		await_exit(&forked);
	else
		forked.pid = -1;
}

TEST(a_child_that_returns_from_a_handler_does_not_finish_its_parents_dispatch)
{
	struct nudge_member *starter = join();
	atomic_int *acknowledged_early = shared_memory(sizeof *acknowledged_early);
	uint64_t barrier;

	dispatcher = join();
	OK(nudge_on(dispatcher, RELOAD, fork_and_return, NULL));
	OK(nudge_on(dispatcher, CANCEL, count_run, NULL));
	OK(nudge_barrier_start(starter, RELOAD | CANCEL, &barrier));
	nudge_dispatch(dispatcher);
	if (forked.pid < 0) {
		nudge_id late;

		*acknowledged_early = nudge_barrier_test(join(), barrier, &late, 1) == 0;
		finish();
	}
	EXPECT(!*acknowledged_early);
	EXPECT_EQ(runs, 1);
	OK(nudge_barrier_test(starter, barrier, NULL, 0));
}

#ifdef __linux__
static void fork_and_step(struct nudge_member *me, uint64_t reason, void *data)
{
	pid_t child = fork_child();

	(void)me, (void)reason, (void)data;
	if (child == 0)
		_exit(EXIT_SUCCESS);
	await_success(child);
	reach_next_step();
}

/* A process's first join of a bus takes the lock that the library's fork hook needs. */
TEST(a_signal_latchs_handler_forks_at_any_system_call_of_a_join, .with = NAMED)
{
	atomic_bool *left = shared_memory(sizeof *left);
	bool interrupted = true;

	if (UNDER_TSAN)
		skip("ThreadSanitizer puts signals off");
	for (int calls = 1; interrupted; calls++) {
		struct peer host;

		*left = false;
		if (spawn(&host)) {
			dispatcher = join_as(MEMBER_OPTIONS(.latch = NUDGE_LATCH_SIGNAL));
			OK(nudge_on(dispatcher, RELOAD, fork_and_step, NULL));
			OK(nudge_bus_open("other", BUS_OPTIONS(.backlog_size = MIB), &bus));
			ready_to_be_traced(dispatcher);
			leave(join());
			*left = true;
			await_step(calls); /* each round runs the handler once */
			finish();
		}
		trace_child(host.pid);
		for (int i = 0; i < calls && !*left; i++)
			trace_to_system_call(host.pid);
		interrupted = !*left;
		OK(nudge_send(bus, host.id, RELOAD));
		trace_release(host.pid);
		await_exit(&host);
	}
}
#endif

static void wait_and_dispatch(struct nudge_member *me, uint64_t reason, void *data)
{
	(void)reason, (void)data;
	nudge_wait(me, MS, NULL);
	nudge_dispatch(me);
}

TEST(a_wait_inside_a_handler_does_not_repeat_the_reasons_after_it, .on = ANY_LATCH)
{
	dispatcher = join_latched();
	OK(nudge_on(dispatcher, RELOAD, wait_and_dispatch, NULL) |
	   nudge_on(dispatcher, QUIT, count_run, NULL));
	OK(nudge_send(bus, nudge_self(dispatcher), RELOAD | QUIT) | nudge_dispatch(dispatcher));
	OK(nudge_dispatch(dispatcher));
	EXPECT_EQ(runs, 1);
}

static void wait_for_nothing(struct nudge_member *me, uint64_t reason, void *data)
{
	uint64_t reasons;

	EXPECT_EQ(nudge_wait(me, MS, &reasons), -ETIMEDOUT);
	count_run(me, reason, data);
}

TEST(a_wait_inside_a_handler_is_not_handed_the_barrier_that_the_handler_serves)
{
	struct nudge_member *starter = join();
	uint64_t barrier;

	dispatcher = join();
	OK(nudge_on(dispatcher, RELOAD, wait_for_nothing, NULL));
	OK(nudge_barrier_start(starter, RELOAD, &barrier));
	OK(nudge_dispatch(dispatcher));
	EXPECT_EQ(runs, 1);
	OK(nudge_barrier_test(starter, barrier, NULL, 0));
}

static void wait_for_grace_period(struct nudge_member *me, uint64_t reason, void *data)
{
	EXPECT(!urcu_bp_read_ongoing());
	urcu_bp_synchronize_rcu();
	count_run(me, reason, data);
}

TEST(a_handler_may_wait_for_the_hosts_own_grace_period, .on = ANY_LATCH)
{
	dispatcher = join_latched();
	dispatch_one(NUDGE_REASON(1), wait_for_grace_period);
	EXPECT_EQ(runs, 1);
}

static void run_until_step_2(struct nudge_member *me, uint64_t reason, void *data)
{
	reach(1);
	await_step(2);
	await_threads_asleep(getpid()); /* the remover waits for this handler, or has given up */
	count_run(me, reason, data);
}

static void dispatch_slowly(void)
{
	dispatch_one(RELOAD, run_until_step_2);
}

TEST(removal_inside_the_hosts_read_section_waits_or_fails)
{
	dispatcher = join();

	pthread_t thread = start_thread(dispatch_slowly);

	await_step(1);
	urcu_bp_read_lock();
	reach(2);

	int result = nudge_off(dispatcher, RELOAD), finished = runs;

	urcu_bp_read_unlock();
	EXPECT(result == -EDEADLK || (result == 0 && finished));
	result_of(thread);
	EXPECT_EQ(nudge_off(dispatcher, RELOAD), result ? 0 : -ENOENT);
}

static void replace_self(struct nudge_member *me, uint64_t reason, void *data)
{
	OK(nudge_off(me, reason));
	OK(nudge_on(me, reason, count_run, data));
}

TEST(a_handler_may_replace_itself, .on = ANY_LATCH)
{
	dispatcher = join_latched();
	dispatch_one(RELOAD, replace_self);
	OK(nudge_send(bus, nudge_self(dispatcher), RELOAD) | nudge_dispatch(dispatcher));
	EXPECT_EQ(runs, 1);
}
