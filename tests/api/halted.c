/* halted.c: a process is killed or stopped at a chosen step, and the others carry on. */
#include "support/api.h"
#include "support/api/dispatching.h"
#include "support/random.h"
#include "support/trace.h"

#include <glob.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define MODEST .members = 4, .queue_size = 32 * KIB, .max_batch = 1, .backlog_size = MIB

/* Run a peer that is ready to be traced up to the system call that would wake somebody. */
static void run_to_wake_up(const struct peer *peer)
{
	long call;

	trace_child(peer->pid);
	do
		call = trace_to_system_call(peer->pid);
	while (call != SYS_futex && call != SYS_write && call != SYS_tgkill && call != SYS_kill);
}

static struct peer start_waiter(uint64_t expected)
{
	struct peer waiter;

	if (spawn(&waiter)) {
		struct nudge_member *me = listening(join_latched(), "a");

		ready(me);
		EXPECT_EQ(await_reasons(me), expected);
		if (expected == NUDGE_CHANNEL)
			EXPECT_MESSAGE(me, "a", "first");
		finish();
	}
	await_asleep(&waiter);
	return waiter;
}

/* A process that has set @to's reason, or without @to has published, but has woken nobody. */
static struct peer halt_before_wake_up(nudge_id to)
{
	struct peer sender;

	if (spawn(&sender)) {
		struct nudge_member *me = join();

		ready_to_be_traced(me);
		OK(to ? nudge_send(bus, to, RELOAD) : say(me, "a", "first"));
		finish();
	}
	run_to_wake_up(&sender);
	return sender;
}

TEST(a_sender_killed_before_its_wake_up_does_not_mute_the_next, .on = ANY_LATCH)
{
	struct peer waiter = start_waiter(RELOAD), sender = halt_before_wake_up(waiter.id);

	kill_peer(&sender);
	await_asleep(&waiter);
	OK(nudge_send(bus, waiter.id, RELOAD)); /* the same reason, which is set already */
	await_exit(&waiter);
}

TEST(a_sender_stopped_before_its_wake_up_does_not_mute_the_next, .on = ANY_LATCH)
{
	struct peer waiter = start_waiter(RELOAD | CANCEL), sender = halt_before_wake_up(waiter.id);

	OK(nudge_send(bus, waiter.id, CANCEL));
	await_exit(&waiter);
	kill_peer(&sender);
}

TEST(a_publisher_killed_before_its_wake_up_does_not_mute_the_next, .on = ANY_LATCH)
{
	struct peer waiter = start_waiter(NUDGE_CHANNEL), publisher = halt_before_wake_up(0);

	kill_peer(&publisher);
	OK(say(join(), "a", "second"));
	await_exit(&waiter);
}

TEST(reaping_a_publisher_makes_the_wake_up_that_it_owed, .on = ANY_LATCH)
{
	struct peer waiter = start_waiter(NUDGE_CHANNEL), publisher = halt_before_wake_up(0);

	EXPECT_EQ(nudge_reap(bus, kill_peer(&publisher)), 1);
	await_exit(&waiter);
}

TEST(a_late_wake_up_neither_reaches_nor_mutes_the_slots_next_owner, .on = ANY_LATCH,
     .bus.members = 2)
{
	struct peer first = start_waiter(0), sender = halt_before_wake_up(first.id);

	/* Still a zombie, so that the late signal has no stranger to go to. */
	make_zombie(&first);

	struct peer second = start_waiter(QUIT);

	trace_release(sender.pid);
	await_exit(&sender);
	await_asleep(&second);
	OK(nudge_send(bus, second.id, QUIT));
	await_exit(&second);
}

/* Steps a @peer that is ready to be traced. Returns false if it has set @done by then. */
static bool halt_after(const struct peer *peer, int steps, const atomic_bool *done)
{
	trace_child(peer->pid);
	while (steps-- && !*done)
		trace_step(peer->pid);
	return !*done;
}

/* Making a wait set arms the member anew, as each round of a wait for room or a barrier does. */
TEST(a_slow_sender_interrupts_a_member_that_has_armed_anew)
{
	struct nudge_member *me = join_as(MEMBER_OPTIONS(.latch = NUDGE_LATCH_SIGNAL));
	atomic_bool *sent = shared_memory(sizeof *sent);
	bool was_halted = true;
	nudge_id id = nudge_self(me);

	if (ON_LIBKQUEUE)
		skip("libkqueue takes a signal that it watches away from its handler");
	OK(nudge_on(me, RELOAD, count_run, NULL));
	OK(nudge_send(bus, id, RELOAD)); /* so that the dynamic linker's work is not stepped */
	for (int steps = 1; was_halted && steps < 200; steps += 2) {
		struct nudge_waitset *set;
		struct peer sender;

		runs = 0;
		*sent = false;
		if (spawn(&sender)) {
			ready_to_be_traced(NULL);
			OK(nudge_send(bus, id, RELOAD));
			*sent = true;
			finish();
		}
		was_halted = halt_after(&sender, steps, sent);
		OK(nudge_waitset_create(me, &set));
		nudge_waitset_destroy(set);
		trace_release(sender.pid);
		await_exit(&sender);
		EXPECT_EQ(runs, 1);
	}
}

TEST(a_barrier_whose_signal_interrupts_a_take_is_acknowledged)
{
	struct nudge_member *starter = join();
	atomic_bool *taken = shared_memory(sizeof *taken);
	bool was_halted = true;

	for (int steps = 1; was_halted && steps < 400; steps += 8) {
		struct peer taker;
		uint64_t barrier;

		*taken = false;
		if (spawn(&taker)) {
			struct nudge_member *me =
				join_as(MEMBER_OPTIONS(.latch = NUDGE_LATCH_SIGNAL));

			OK(nudge_on(me, RELOAD, count_run, NULL) | nudge_take(me));
			ready_to_be_traced(me);
			if (nudge_take(me) & NUDGE_BARRIER)
				OK(nudge_barrier_ack(me, nudge_barrier_due(me)));
			*taken = true;
			idle_until_killed();
		}
		was_halted = halt_after(&taker, steps, taken);
		OK(nudge_barrier_start(starter, RELOAD, &barrier));
		trace_release(taker.pid);
		await_asleep(&taker);
		OK(nudge_barrier_test(starter, barrier, NULL, 0));
		kill_peer(&taker);
	}
}

TEST(a_subscriber_that_read_past_a_publish_is_already_ahead)
{
	struct nudge_member *polled = listening(join(), "a"), *reader = listening(join(), "a");

	pollable_fd(polled); /* so the publisher stops to wake it before it looks at the reader */

	struct peer publisher = halt_before_wake_up(0);

	EXPECT_MESSAGE(reader, "a", "first");
	EXPECT_NO_MESSAGE(reader);
	trace_release(publisher.pid);
	await_exit(&publisher);
	EXPECT_EQ(stats().already_ahead, 1);
	EXPECT_EQ(stats().already_advancing, 0);
	EXPECT_EQ(nudge_pending(reader), 0);
}

/* The starter is halted at its first wake-up, so its notice reaches a newcomer, who is excused. */
TEST(a_late_notice_of_a_barrier_does_not_keep_a_waiter_from_sleeping)
{
	struct peer starter, newcomer;
	struct nudge_member *polled = join(), *placeholder = join();
	uint64_t barrier;

	pollable_fd(polled);
	if (spawn(&starter)) {
		struct nudge_member *me = join();

		ready_to_be_traced(me);
		OK(nudge_barrier_start(me, 0, &barrier));
		finish();
	}
	run_to_wake_up(&starter);
	leave(placeholder);
	if (spawn(&newcomer)) {
		struct nudge_member *me = join();

		ready(me);
		await_step(1);
		OK(nudge_send(bus, nudge_self(me), CANCEL));
		EXPECT_EQ(nudge_pending(me), CANCEL | NUDGE_BARRIER);
		OK(nudge_barrier_start(me, 0, &barrier));
		reach(2);
		OK(nudge_barrier_wait(me, barrier, NUDGE_FOREVER, NULL, 0));
		EXPECT(nudge_take(me) & CANCEL);
		finish();
	}
	trace_release(starter.pid);
	await_exit(&starter);
	reach(1);
	await_step(2);
	await_asleep(&newcomer);
	leave(polled);
	await_exit(&newcomer);
}

static char *trap;

static void pause_at_trap(int signal)
{
	(void)signal;
	reach(1);
	await_step(2);
	mprotect(trap, sysconf(_SC_PAGESIZE), PROT_READ);
}

/* The second half of the payload is on a page that faults, which halts the copy there. */
TEST(a_publisher_stopped_in_mid_copy_delays_nobody_and_its_message_is_whole, SMALL_BUS)
{
	enum {
		SIZE = 4 * KIB
	};
	struct nudge_member *me = listening(join(), "a");
	struct peer publisher;

	if (spawn(&publisher)) {
		size_t page = sysconf(_SC_PAGESIZE);

		trap = (char *)shared_memory(2 * page) + page;
		memcpy(trap - SIZE / 2, pattern(7, SIZE), SIZE);
		OK(mprotect(trap, page, PROT_NONE));
		handle_signal(SIGSEGV, pause_at_trap);
		me = join();
		ready(me);
		OK(nudge_publish_wait(me, "a", trap - SIZE / 2, SIZE, 7, 0));
		finish();
	}
	await_step(1);
	stop_peer(&publisher);
	EXPECT_EQ(stats().blocks_held, 1);
	carry_queues(10);
	EXPECT_NO_MESSAGE(me);
	reach(2);
	resume_peer(&publisher);
	expect_numbers(me, 7, 1);
	await_exit(&publisher);
}

/* Halt a creator of "bus" at its system call number @nth. False if it makes fewer. */
static bool halt_creator(struct peer *creator, int nth)
{
	if (spawn(creator)) {
		ready_to_be_traced(NULL);
		OK(nudge_bus_open("bus", BUS_OPTIONS(MODEST), &bus));
		OK(say(join(), "a", "from the creator"));
		finish();
	}
	trace_child(creator->pid);
	while (nth--)
		if (trace_to_system_call(creator->pid) == SYS_exit_group)
			return false;
	return true;
}

static void remove_bus_without_trace(void)
{
	replace_bus(NULL);
	OK(nudge_bus_remove("bus"));
	EXPECT_EQ(count_files("."), 0);
}

TEST(a_creator_killed_at_any_system_call_leaves_no_obstacle_and_no_litter)
{
	struct peer creator;
	int nth = 0;

	replace_bus(NULL);
	while (halt_creator(&creator, ++nth)) {
		kill_peer(&creator);
		OK(nudge_bus_open("bus", BUS_OPTIONS(MODEST), &bus));
		join(), join();
		carry_queues(1); /* with which all four slots are in use */
		remove_bus_without_trace();
	}
	printf("# killed at each of %d system calls\n", nth - 1);
	EXPECT_THAT(nth, >, 5);
}

TEST(a_creator_stopped_at_any_system_call_delays_nobody_and_joins_the_same_bus)
{
	struct peer creator;
	int nth = 0;

	replace_bus(NULL);
	while (halt_creator(&creator, ++nth)) {
		struct nudge_member *me;

		OK(nudge_bus_open("bus", BUS_OPTIONS(MODEST), &bus));
		me = join();
		carry_queues(1);
		trace_release(creator.pid);
		await_exit(&creator);
		leave(me);
		EXPECT_EQ(nudge_reap(bus, 0), 1);
		remove_bus_without_trace();
	}
	EXPECT_THAT(nth, >, 5);
}

TEST(a_link_in_place_of_a_fifos_draft_does_not_change_another_files_mode, .with = NAMED,
     .bus.mode = 0666)
{
	struct peer joiner;
	struct stat secret;
	glob_t drafts;

	if (USE_KQUEUE)
		skip("the default latch makes its FIFO at the join here");
	OK(close(open("secret", O_CREAT | O_WRONLY, 0600)));
	if (spawn(&joiner)) {
		struct nudge_member *me = join();

		ready_to_be_traced(me);
		EXPECT_THAT(nudge_fd(me), <, 0);
		finish();
	}
	trace_child(joiner.pid);
	while (glob("bus/*.draft", 0, NULL, &drafts) != 0)
		trace_to_kernel_boundary(joiner.pid);
	OK(unlink(drafts.gl_pathv[0]) | symlink("../secret", drafts.gl_pathv[0]));
	globfree(&drafts);
	trace_release(joiner.pid);
	await_exit(&joiner);
	OK(stat("secret", &secret));
	EXPECT_EQ(secret.st_mode & 0777, 0600);
}

/* Both need the oldest block, so they race for each of its batches, some instructions at a time. */
TEST(publishers_that_race_to_save_batches_waste_no_blocks, .bus.queue_size = 32 * KIB)
{
	enum {
		SIZE = 200,
		TWO_BLOCKS = 128
	};
	struct nudge_member *filler = join(), *stalled = listening(join(), "a");
	atomic_bool *done = shared_memory(2 * sizeof *done);
	struct peer savers[2];
	uint64_t random = 1;

	listening(join(), "b");
	for (int number = 0; number < TWO_BLOCKS; number++)
		OK(nudge_publish_wait(filler, "a", pattern(number, SIZE), SIZE, number, 0));
	leave(filler);
	for (int i = 0; i < 2; i++) {
		if (spawn(&savers[i])) {
			struct nudge_member *me = join();

			ready_to_be_traced(me);
			OK(say(me, "b", "needs a block"));
			done[i] = true;
			finish();
		}
		trace_child(savers[i].pid);
	}
	for (int i = 0; !done[0] || !done[1]; i = !i)
		for (uint32_t steps = random_below(&random, 2500); steps-- && !done[i];)
			trace_step(savers[i].pid);
	for (int i = 0; i < 2; i++) {
		trace_release(savers[i].pid);
		await_exit(&savers[i]);
	}
	EXPECT_THAT(stats().backlog_used, >, 0);
	EXPECT_THAT(stats().backlog_used, <=, 64 * KIB);
	EXPECT_EQ(info(nudge_self(stalled)).backlog, TWO_BLOCKS * (SIZE + 56));
	expect_numbers(stalled, 0, TWO_BLOCKS);
}
