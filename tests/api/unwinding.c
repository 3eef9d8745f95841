/* unwinding.c: handlers that never return, because they jump out or end their thread. */
#include "support/api.h"
#include "support/api/dispatching.h"

#include <setjmp.h>
#include <sys/mman.h>
#include <urcu/urcu-bp.h>
#ifdef __GLIBC__
#include <ucontext.h>
#endif

static sigjmp_buf recovery;

static void jump_out(struct nudge_member *me, uint64_t reason, void *data)
{
	(void)me, (void)reason, (void)data;
	siglongjmp(recovery, 1);
}

/* With the signal latch, the jump leaves the signal handler too, as PostgreSQL's once did. */
static void send_and_jump(uint64_t reasons)
{
	if (sigsetjmp(recovery, 1))
		return;
	OK(nudge_send(bus, nudge_self(dispatcher), reasons));
	nudge_dispatch(dispatcher);
	FAIL("the handler did not run");
}

TEST(the_reasons_after_a_handler_that_jumps_out_stay_pending, .on = ANY_LATCH)
{
	dispatcher = join_latched();
	OK(nudge_on(dispatcher, RELOAD, count_run, NULL) |
	   nudge_on(dispatcher, CANCEL, jump_out, NULL));
	OK(nudge_on(dispatcher, QUIT, count_run, NULL));
	for (int round = 1; round <= 300; round++) {
		send_and_jump(RELOAD | CANCEL | QUIT | NUDGE_REASON(3) | NUDGE_REASON(30));
		EXPECT(!urcu_bp_read_ongoing());
		OK(nudge_wait(dispatcher, NUDGE_FOREVER, NULL));
		EXPECT_EQ(nudge_dispatch(dispatcher), NUDGE_REASON(3) | NUDGE_REASON(30));
		EXPECT_EQ(runs, 2 * round);
	}
}

static void reach_step_2(struct nudge_member *me, uint64_t reason, void *data)
{
	(void)me, (void)reason, (void)data;
	reach(2);
}

/* The jump leaves QUIT pending, whose handler reaches step 2. */
static void jump_out_of_a_sleep(void)
{
	pid_t sleeper = getpid();
	struct peer sender;

	dispatcher = join_as(MEMBER_OPTIONS(.latch = NUDGE_LATCH_SIGNAL));
	OK(nudge_on(dispatcher, RELOAD, jump_out, NULL) |
	   nudge_on(dispatcher, QUIT, reach_step_2, NULL));
	if (spawn(&sender)) {
		ready(NULL);
		await_step(1);
		await_process_asleep(sleeper);
		OK(nudge_send(bus, nudge_self(dispatcher), RELOAD | QUIT));
		finish();
	}
	if (sigsetjmp(recovery, 1))
		return;
	reach(1);
	nudge_wait(dispatcher, NUDGE_FOREVER, NULL);
	FAIL("the handler did not run");
}

TEST(a_jump_out_of_a_sleep_leaves_cancellation_deferred)
{
	int type;

	jump_out_of_a_sleep();
	OK(pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, &type));
	EXPECT_EQ(type, PTHREAD_CANCEL_DEFERRED);
}

TEST(the_signal_latch_runs_the_handlers_that_a_jump_left_at_the_next_receive)
{
	jump_out_of_a_sleep();
	EXPECT_NO_MESSAGE(dispatcher);
	await_step(2);
}

TEST(an_event_loop_is_told_of_the_reasons_that_a_jump_left, .on = WITH_FD)
{
	dispatcher = join_latched();

	int fd = pollable_fd(dispatcher);

	OK(nudge_on(dispatcher, RELOAD, jump_out, NULL));
	send_and_jump(RELOAD | QUIT);
	EXPECT(readable(fd));
	EXPECT_EQ(nudge_take(dispatcher), QUIT);
}

TEST(barriers_are_acknowledged_after_a_handler_jumped_out, .on = ANY_LATCH)
{
	struct nudge_member *starter = join();
	uint64_t barrier;

	dispatcher = join_latched();
	OK(nudge_on(dispatcher, RELOAD, jump_out, NULL) |
	   nudge_on(dispatcher, QUIT, count_run, NULL));
	send_and_jump(RELOAD);
	OK(nudge_barrier_start(starter, QUIT, &barrier));
	OK(nudge_wait(dispatcher, NUDGE_FOREVER, NULL) | nudge_dispatch(dispatcher));
	OK(nudge_barrier_test(starter, barrier, NULL, 0));
}

TEST(a_barrier_whose_handler_jumped_out_waits_for_its_other_reasons)
{
	struct nudge_member *starter = join();
	static uint64_t barrier;

	dispatcher = join();
	OK(nudge_on(dispatcher, RELOAD, jump_out, NULL) |
	   nudge_on(dispatcher, QUIT, count_run, NULL));
	OK(nudge_barrier_start(starter, RELOAD | QUIT, &barrier));
	send_and_jump(RELOAD);
	EXPECT_EQ(nudge_barrier_test(starter, barrier, NULL, 0), 1);
	OK(nudge_wait(dispatcher, NUDGE_FOREVER, NULL) | nudge_dispatch(dispatcher));
	EXPECT_EQ(runs, 1);
	OK(nudge_barrier_test(starter, barrier, NULL, 0));
}

TEST(a_handler_that_jumped_out_can_be_removed_by_its_own_thread, .on = ANY_LATCH)
{
	dispatcher = join_latched();
	OK(nudge_on(dispatcher, RELOAD, jump_out, NULL));
	send_and_jump(RELOAD);
	OK(nudge_off(dispatcher, RELOAD));
	dispatch_one(RELOAD, count_run);
	EXPECT_EQ(runs, 1);
	fork_and_join();
}

/* Calls @function below a buffer that is hardly written to, as many a host's functions have. */
static __attribute__((noinline)) void from_deep_down(void (*function)(void))
{
	volatile char buffer[32 * KIB];

	buffer[0] = 0;
	function();
	EXPECT_EQ(buffer[0], 0);
}

static void jump_once(void)
{
	send_and_jump(RELOAD | QUIT);
}

static void jump_from_deep_down(void)
{
	from_deep_down(jump_once);
}

static void dispatch_the_rest(void)
{
	struct nudge_member *starter = join();
	uint64_t barrier;

	OK(nudge_wait(dispatcher, 0, NULL) | nudge_dispatch(dispatcher));
	EXPECT_EQ(runs, 1);
	OK(nudge_barrier_start(starter, 0, &barrier) | nudge_dispatch(dispatcher));
	OK(nudge_barrier_test(starter, barrier, NULL, 0));
}

static void dispatch_from_deep_down(void)
{
	from_deep_down(dispatch_the_rest);
}

static const struct {
	const char *name;
	void (*carry_on)(void);
} depths[] = {
	{"above", dispatch_the_rest},
	{"level", dispatch_from_deep_down},
};

TEST(a_host_carries_on_after_a_jump_from_no_deeper_in_its_stack, EACH(depths))
{
	dispatcher = join();
	OK(nudge_on(dispatcher, RELOAD, jump_out, NULL) |
	   nudge_on(dispatcher, QUIT, count_run, NULL));
	jump_from_deep_down();
	depths[row].carry_on();
}

TEST(a_handler_that_jumped_out_can_be_removed_by_another_once_its_thread_carries_on)
{
	dispatcher = join();
	OK(nudge_on(dispatcher, RELOAD, jump_out, NULL));
	jump_from_deep_down();
	EXPECT_EQ(nudge_take(dispatcher), QUIT);
	result_of(start_thread(remove_reload));
}

static void run_on_stack(void (*function)(void), char *stack, size_t size)
{
#if defined(__GLIBC__) && !UNDER_ASAN && !UNDER_TSAN
	ucontext_t caller, coroutine;

	OK(getcontext(&coroutine));
	coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
	coroutine.uc_link = &caller;
	makecontext(&coroutine, function, 0);
	OK(swapcontext(&caller, &coroutine));
#else
	(void)function, (void)stack, (void)size;
	skip("needs glibc's coroutines, which the sanitizers cannot follow");
#endif
}

TEST(a_host_frees_the_stack_of_a_coroutine_on_which_a_handler_jumped_out)
{
	const size_t size = 256 * KIB;
	char *stacks = shared_memory(2 * size);

	dispatcher = join();
	OK(nudge_on(dispatcher, RELOAD, jump_out, NULL) |
	   nudge_on(dispatcher, QUIT, count_run, NULL));
	run_on_stack(jump_once, stacks + size, size);
	OK(munmap(stacks + size, size));
	run_on_stack(dispatch_the_rest, stacks, size);
}

static void exit_thread(struct nudge_member *me, uint64_t reason, void *data)
{
	(void)me, (void)reason;
	pthread_exit(data);
}

static void dispatch_and_exit(void)
{
	dispatch_one(RELOAD, exit_thread);
}

TEST(a_handler_whose_thread_ended_inside_it_can_be_removed)
{
	dispatcher = join();
	result_of(start_thread(dispatch_and_exit));
	OK(nudge_dispatch(dispatcher));
	OK(nudge_off(dispatcher, RELOAD));
}
