/* eviction.c: a living member that has lost its slot is told so, and spares the slot's heir. */
#include "support/api.h"
#include "support/api/every_call.h"
#include "support/trace.h"

#include <dlfcn.h>

static struct nudge_member *member;

/* Its members are then known by pid alone, so nudge_reap() believes whoever calls one dead. */
static void attach_without_origin(void)
{
	struct nudge_bus *attached;
	size_t size;
	void *memory = place_bus(BUS_OPTIONS(.members = 4, .flags = NUDGE_BUS_NO_EVENTFDS), &size);

	OK(nudge_bus_attach(memory, size, NULL, &attached));
	replace_bus(attached);
}

/* Evict @victim, and let it run once its slot has an heir with a reason, a message and a batch. */
static void evict_and_inherit(struct peer *victim)
{
	EXPECT_EQ(nudge_reap(bus, victim->pid), 1);

	struct nudge_member *heir = listening(join(), "a"), *other = join();
	uint64_t barrier;

	OK(say(other, "a", "for the heir") | nudge_barrier_start(other, RELOAD, &barrier));
	with_prepared(heir, "a");
	reach(1);
	await_exit(victim);
	EXPECT_EQ(nudge_barrier_test(other, barrier, NULL, 0), 1);
	EXPECT_EQ(nudge_take(heir), RELOAD | NUDGE_BARRIER | NUDGE_CHANNEL);
	OK(nudge_commit(heir));
	EXPECT_MESSAGE(heir, "a", "for the heir");
	EXPECT_MESSAGE(heir, "a", "prepared");
	EXPECT_NO_MESSAGE(heir);
}

TEST(an_evicted_members_first_call_is_refused_and_spares_the_heir, EACH(every_call))
{
	struct peer victim;

	attach_without_origin();
	if (spawn(&victim)) {
		member = equipped(
			join_as(MEMBER_OPTIONS(.latch = USE_KQUEUE ? NUDGE_LATCH_KQUEUE
		                                                   : NUDGE_LATCH_SIGNALFD)));
		read_half_a_batch();
		if (strcmp(every_call[row].name, "nudge_commit") == 0)
			with_prepared(member, "c");
		ready(member);
		await_step(1);
		expect_call_refused(&every_call[row], -EIDRM);
		leave(member);
		finish();
	}
	evict_and_inherit(&victim);
}

TEST(an_evicted_worker_is_led_to_the_error_by_its_own_reason)
{
	struct peer victim;

	attach_without_origin();
	if (spawn(&victim)) {
		member = join_as(MEMBER_OPTIONS(.latch = NUDGE_LATCH_SIGNAL));
		OK(nudge_job_serve(member, "q"));
		ready(member);
		await_step(1);
		EXPECT_EQ(nudge_pending(member), NUDGE_JOB | NUDGE_CHANNEL);
		EXPECT_EQ(nudge_take(member), NUDGE_JOB | NUDGE_CHANNEL);
		EXPECT_EQ(nudge_dispatch(member), NUDGE_JOB | NUDGE_CHANNEL);
		EXPECT_EQ(nudge_job_take(member, &(struct nudge_job){0}), -EIDRM);
		finish();
	}
	evict_and_inherit(&victim);
}

/* Elsewhere a compare-and-swap that is stepped may never succeed. */
#if defined(__linux__) && defined(__x86_64__)
static const struct {
	const char *name;
	bool leaves;
} claims[] = {{"join", false}, {"leave", true}};

/* The victim is halted at the first instruction at which its slot is BUSY. */
TEST(a_member_that_is_evicted_in_mid_claim_does_not_take_the_slot_back, EACH(claims))
{
	struct peer victim;

	attach_without_origin();
	if (spawn(&victim)) {
		member = join();
		if (!claims[row].leaves)
			leave(member);
		ready_to_be_traced(NULL);
		if (claims[row].leaves)
			leave(member);
		else
			EXPECT_EQ(nudge_publish(join(), "a", "", 0), -EIDRM);
		finish();
	}
	trace_child(victim.pid);
	while (nudge_members(bus, NULL, 0) || nudge_reap(bus, victim.pid) == 0)
		trace_step(victim.pid);

	struct nudge_member *heir = join();

	trace_release(victim.pid);
	await_exit(&victim);
	OK(say(heir, "a", "text"));
}
#endif

/* On Linux, a process that cannot open the bus's file again has to use a record lock. */
static void settle_for_a_record_lock(void)
{
	if (USE_KQUEUE)
		return;
	need_root();
	if (bus_sort == NAMED)
		OK(chown("bus", NOBODY, NOBODY));
	enter_jail_as_nobody();
}

/* Closing any fd of a file drops its record lock, as a backup thread in the host would. */
static void drop_record_locks(void)
{
	for (int fd = 3; fd < ALL_FDS; fd++) {
		int copy = dup(fd);

		if (copy >= 0)
			close(copy);
	}
}

TEST(an_evicted_member_spares_the_heir_whatever_it_calls, .on = ANY_LATCH, .with = EVERY_BUS)
{
	struct peer victim;

	if (spawn(&victim)) {
		settle_for_a_record_lock();
		member = equipped(join_latched());
		drop_record_locks();
		ready(member);
		await_step(1);
		expect_every_call_refused(-EIDRM);
		leave(member);
		finish();
	}
	evict_and_inherit(&victim);
}

TEST(a_sleeper_is_woken_to_learn_of_its_eviction, .on = WITH_NO_SIGNAL,
     .with = EVERY_BUS | EVERY_WAY)
{
	struct peer victim;

	if (spawn(&victim)) {
		settle_for_a_record_lock();
		member = join_waiter();
		drop_record_locks();
		ready(member);

		struct nudge_message message;
		uint64_t reasons;
		int result = wait_way->wait(member, &reasons);

		EXPECT_EQ(result ? result : nudge_receive(member, &message), -EIDRM);
		finish();
	}
	await_asleep(&victim);
	EXPECT_EQ(nudge_reap(bus, victim.pid), 1);
	await_exit(&victim);
}

static int wait_for_reasons(void)
{
	uint64_t reasons;

	return nudge_wait(member, NUDGE_FOREVER, &reasons);
}

static int wait_for_room(void)
{
	return publish_number(member, "full", publish_until_refused(member, "full"), NUDGE_FOREVER);
}

static int wait_for_acknowledgements(void)
{
	uint64_t barrier;

	OK(nudge_barrier_start(member, 0, &barrier));
	return nudge_barrier_wait(member, barrier, NUDGE_FOREVER, NULL, 0);
}

static const struct call long_waits[] = {
	{"reasons", wait_for_reasons, false},
	{"room", wait_for_room, false},
	{"barrier", wait_for_acknowledgements, false},
};

TEST(every_wait_ends_with_an_eviction, EACH(long_waits))
{
	struct peer victim;

	if (USE_KQUEUE && long_waits[row].make == wait_for_reasons)
		skip("the only latch here is a signal, which is not sent to a pid that seems dead");
	attach_without_origin();
	listening(join(), "full");
	if (spawn(&victim)) {
		member = join();
		ready(member);
		expect_call_refused(&long_waits[row], -EIDRM);
		finish();
	}
	await_asleep(&victim);
	EXPECT_EQ(nudge_reap(bus, victim.pid), 1);
	await_exit(&victim);
}

TEST(an_evicted_process_can_join_again)
{
	attach_without_origin();

	struct nudge_member *old = join();

	EXPECT_EQ(nudge_reap(bus, getpid()), 1);

	struct nudge_member *me = listening(join(), "a");

	EXPECT_EQ(say(old, "a", "old"), -EIDRM);
	leave(old);
	OK(say(me, "a", "new"));
	EXPECT_MESSAGE(me, "a", "new");
}

/* They do so in turn, so the process always has a member that shares the lost lock. */
TEST(members_that_join_again_after_losing_their_lock_stay, .with = EVERY_BUS)
{
	struct peer host;

	if (spawn(&host)) {
		settle_for_a_record_lock();

		struct nudge_member *members[] = {join(), join()};

		drop_record_locks();
		ready(NULL);
		await_step(1);
		for (size_t i = 0; i < COUNT(members); i++) {
			EXPECT_EQ(nudge_wait(members[i], 0, NULL), -EIDRM);
			leave(members[i]);
			join();
		}
		reach(2);
		idle_until_killed();
	}
	EXPECT_EQ(nudge_reap(bus, 0), 2);
	reach(1);
	await_step(2);
	OK(nudge_reap(bus, 0));
}

TEST(a_second_copy_of_the_library_sees_the_record_lock_of_the_first, .with = NAMED)
{
	struct peer host;

	if (USE_KQUEUE)
		skip("only Linux lets a process see its own record locks");
	if (spawn(&host)) {
		void *plugin = dlopen(STATIC_PLUGIN, RTLD_NOW | RTLD_LOCAL);

		EXPECT(plugin);
		OK(((int (*)(const char *))dlsym(plugin, "open_bus"))("bus"));
		settle_for_a_record_lock();
		join();
		OK(((int (*)(void))dlsym(plugin, "reap_bus"))());
		finish();
	}
	await_exit(&host);
}
