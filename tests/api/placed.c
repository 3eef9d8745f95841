/* placed.c: a bus in the memory of a host like PostgreSQL, which also owns the signal handler. */
#include "support/api.h"

#include <sys/mman.h>

#define MODEST .members = 8, .queue_size = 32 * KIB, .backlog_size = MIB

static int file;
static size_t size;

/* Each mapping ends where an unreadable page begins, give or take its alignment. */
static char *map_again(void)
{
	size_t page = sysconf(_SC_PAGESIZE), whole = (size + page - 1) / page * page;
	char *start = mmap(NULL, whole + page, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);

	EXPECT(start != MAP_FAILED);
	OK(mprotect(start + whole, page, PROT_NONE));
	return start + (whole - size) / 64 * 64;
}

static char *host_memory(const struct nudge_bus_options *options)
{
	replace_bus(NULL);
	OK(nudge_bus_size(options, &size));
	file = open("memory", O_RDWR | O_CREAT, 0600);
	OK(ftruncate(file, size + MIB));
	return map_again();
}

static char *place(uint32_t flags)
{
	const struct nudge_bus_options *options = BUS_OPTIONS(MODEST, .flags = flags);
	char *memory = memset(host_memory(options), 0xa5, size); /* it need not be zero */

	OK(nudge_bus_place(memory, size, options, &bus));
	return memory;
}

/* Move this process's bus from @old to another address. */
static void attach_elsewhere(char *old, const struct nudge_bus *origin)
{
	size_t into_page = (uintptr_t)old % sysconf(_SC_PAGESIZE);
	char *memory = map_again();
	struct nudge_bus *attached;

	OK(mprotect(old - into_page, size + into_page, PROT_NONE));
	OK(nudge_bus_attach(memory, size, origin, &attached));
	replace_bus(attached);
}

TEST(memory_that_is_short_or_misaligned_is_refused)
{
	char *memory = host_memory(BUS_OPTIONS(MODEST));

	EXPECT_EQ(nudge_bus_place(memory, size - 1, BUS_OPTIONS(MODEST), &bus), -ERANGE);
	EXPECT_EQ(nudge_bus_place(memory + 8, size, BUS_OPTIONS(MODEST), &bus), -EINVAL);
	EXPECT_EQ(nudge_bus_place(NULL, size, BUS_OPTIONS(MODEST), &bus), -EINVAL);
	for (size_t i = 0; i < size; i++)
		OK(memory[i]);
}

TEST(a_placed_bus_stays_within_its_memory)
{
	place(0);
	carry_queues(20);

	struct nudge_member *me = listening(join(), "a");

	expect_numbers(me, 0, publish_until_refused(join(), "a"));
}

TEST(each_process_may_map_the_bus_at_its_own_address, .on = ANY_LATCH)
{
	char *memory = place(latch->kind == NUDGE_LATCH_FIFO ? NUDGE_BUS_PIPES : 0);
	struct peer receiver;

	if (spawn(&receiver)) {
		attach_elsewhere(memory, bus);

		struct nudge_member *me = listening(join_latched(), "a");

		ready(me);
		expect_numbers(me, 0, 2000);
		finish();
	}

	struct nudge_member *me = join();

	await_asleep(&receiver);
	OK(nudge_reap(bus, 0));
	for (int number = 0; number < 2000; number++)
		OK(publish_number(me, "a", number, NUDGE_FOREVER));
	await_exit(&receiver);
	EXPECT_EQ(nudge_reap(bus, 0), 1);
}

TEST(attach_refuses_a_bad_segment)
{
	char *memory = place(NUDGE_BUS_NO_EVENTFDS);
	struct nudge_bus *other;

	EXPECT_EQ(nudge_bus_attach(memory, size - 1, bus, &other), -ERANGE);
	EXPECT_EQ(nudge_bus_attach(memory + 8, size - 8, bus, &other), -EINVAL);
	memset(memory + LIMITS_OFFSET, 0xff, sizeof(uint32_t));
	EXPECT_EQ(nudge_bus_attach(memory, size, bus, &other), -EBADMSG);
	memory[VERSION_OFFSET]++;
	EXPECT_EQ(nudge_bus_attach(memory, size, bus, &other), -EPROTONOSUPPORT);
	memory[0]++;
	EXPECT_EQ(nudge_bus_attach(memory, size, bus, &other), -EPROTO);
}

TEST(a_bus_with_fds_cannot_be_attached_without_its_origin)
{
	struct nudge_bus *other;
	char *memory = place(NUDGE_BUS_PIPES);

	EXPECT_EQ(nudge_bus_attach(memory, size, NULL, &other), -ENOTSUP);
}

TEST(the_origin_of_another_bus_is_refused)
{
	struct nudge_bus *foreign, *other;
	char *memory = place(0);

	OK(nudge_bus_create(BUS_OPTIONS(.members = 2), &foreign));
	EXPECT_EQ(nudge_bus_attach(memory, size, foreign, &other), -EINVAL);
	nudge_bus_close(foreign);
}

TEST(a_member_known_by_pid_is_woken_and_lives_until_the_supervisor_says)
{
	char *memory = place(NUDGE_BUS_NO_EVENTFDS);
	struct peer stranger;

	if (spawn(&stranger)) {
		attach_elsewhere(memory, NULL);

		struct nudge_member *me = join();

		OK(nudge_reap(bus, 0));
		ready(me);
		EXPECT_EQ(await_reasons(me), RELOAD);
		OK(nudge_reap(bus, 0)); /* nor does it take the others for dead */
		reach(1);
		idle_until_killed();
	}
	join();
	await_asleep(&stranger);
	OK(nudge_reap(bus, 0));
	OK(nudge_send(bus, stranger.id, RELOAD));
	await_step(1);
	EXPECT_EQ(info(stranger.id).alive, 1);
	EXPECT_EQ(nudge_reap(bus, kill_peer(&stranger)), 1);
	EXPECT_EQ(nudge_members(bus, NULL, 0), 1);
}

static struct nudge_member *host;
static _Atomic uint64_t taken;

static void take_in_handler(int signal)
{
	(void)signal;
	taken |= nudge_take(host);
}

static void dispatch_in_handler(int signal)
{
	(void)signal;
	nudge_dispatch(host);
}

static void note_reason(struct nudge_member *me, uint64_t reason, void *data)
{
	(void)me, (void)data;
	taken |= reason;
}

static void join_as_host(void (*handler)(int))
{
	struct sigaction after;

	handle_signal(SIGUSR1, handler);
	host = join_as(MEMBER_OPTIONS(.latch = NUDGE_LATCH_HOST_SIGNAL, .signal = SIGUSR1));
	OK(sigaction(SIGUSR1, NULL, &after));
	EXPECT(after.sa_handler == handler);
}

static void (*handler_under_test)(int);

static void step_on_each_cancel(int signal)
{
	handler_under_test(signal);
	if (atomic_exchange(&taken, 0) == CANCEL)
		reach_next_step();
}

/* The host never waits on the bus, so only the signal can bring it each reason. */
static void interrupt_busy_host(void (*handler)(int))
{
	struct peer backend;

	handler_under_test = handler;
	place(NUDGE_BUS_NO_EVENTFDS);
	if (spawn(&backend)) {
		join_as_host(step_on_each_cancel);
		OK(nudge_on(host, CANCEL, note_reason, NULL));
		ready(host);
		await_step(50);
		finish();
	}
	for (int round = 1; round <= 50; round++) {
		OK(nudge_send(bus, backend.id, CANCEL));
		await_step(round);
	}
	await_exit(&backend);
}

TEST(a_host_takes_reasons_in_its_own_signal_handler)
{
	interrupt_busy_host(take_in_handler);
}

TEST(a_host_dispatches_in_its_own_signal_handler)
{
	interrupt_busy_host(dispatch_in_handler);
}

TEST(a_wait_ends_when_the_hosts_handler_took_the_reasons)
{
	struct peer backend;

	if (spawn(&backend)) {
		join_as_host(take_in_handler);
		OK(nudge_send(bus, nudge_self(host), RELOAD));
		EXPECT_EQ(taken, RELOAD);
		EXPECT_EQ(await_reasons(host), 0); /* taken before the wait */
		EXPECT_EQ(nudge_wait(host, MS, NULL), -ETIMEDOUT);
		ready(host);
		EXPECT_EQ(await_reasons(host), 0); /* taken during it */
		EXPECT_EQ(taken, RELOAD | CANCEL);
		finish();
	}
	await_asleep(&backend);
	OK(nudge_send(bus, backend.id, CANCEL));
	await_exit(&backend);
}

TEST(a_host_whose_handler_takes_the_reasons_still_gets_every_message, SMALL_BUS)
{
	struct peer backend;

	if (spawn(&backend)) {
		join_as_host(take_in_handler);
		ready(listening(host, "a"));
		expect_numbers(host, 0, 5000);
		finish();
	}

	struct nudge_member *me = join();

	for (int number = 0; number < 5000; number++)
		OK(publish_number(me, "a", number, NUDGE_FOREVER));
	await_exit(&backend);
}

TEST(a_host_whose_handler_takes_the_reasons_can_wait_for_room, SMALL_BUS)
{
	struct peer backend;
	struct nudge_member *me = listening(join(), "a");

	if (spawn(&backend)) {
		join_as_host(take_in_handler);
		ready(host);
		for (int number = 0; number < 5000; number++)
			OK(publish_number(host, "a", number, NUDGE_FOREVER));
		finish();
	}
	await_asleep(&backend);
	expect_numbers(me, 0, 5000);
	await_exit(&backend);
}

TEST(a_host_acknowledges_a_barrier_that_its_handler_took)
{
	struct peer backend;
	uint64_t barrier;

	if (spawn(&backend)) {
		join_as_host(take_in_handler);
		ready(host);
		for (;;) {
			/* The wait itself takes them if it finds them before their signal comes. */
			uint64_t reasons = await_reasons(host);
			uint64_t due = nudge_barrier_due(host);

			if ((reasons | atomic_exchange(&taken, 0)) & RELOAD)
				reach(1);
			OK(nudge_barrier_ack(host, due));
		}
	}

	struct nudge_member *me = join();

	OK(nudge_barrier_start(me, RELOAD, &barrier));
	OK(nudge_barrier_wait(me, barrier, NUDGE_FOREVER, NULL, 0));
	await_step(1);
	kill_peer(&backend);
}
