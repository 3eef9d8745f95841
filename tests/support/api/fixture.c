/* fixture.c: keeps track of what a test makes, so that a leak checker sees only the library's. */
#include "fixture.h"

#include <signal.h>
#include <unistd.h>

#include "latches.h"
#include "support/expect.h"
#include "support/memory.h"
#include "support/reminders.h"
#include "support/signals.h"
#include "support/spinning.h"

#define DEFAULT_MEMBERS 16

struct nudge_bus *bus;
unsigned bus_sort;

static struct {
	struct nudge_member *member;
	struct nudge_waitset *set;
} joined[4200];
static size_t join_count;
static struct nudge_batch *batches[16];
static size_t batch_count;

bool latch_fits(unsigned sort)
{
	if (!latch)
		return true;
	if (sort == NAMED)
		return latch->kind != NUDGE_LATCH_EVENTFD && !latch->bus_flags;
	return !latch->named;
}

int make_bus(const struct nudge_bus_options *limits)
{
	struct nudge_bus_options options = limits ? *limits : *BUS_OPTIONS();
	size_t size;

	options.size = sizeof options;
	options.flags |= latch ? latch->bus_flags : 0;
	options.members = options.members ? options.members : DEFAULT_MEMBERS;
	/* Most of the time that such a test takes would go on clearing the default's memory. */
	if (bus_sort && !options.queue_size && !options.backlog_size) {
		options.queue_size = options.backlog_limit = options.max_batch = 128 * KIB;
		options.backlog_size = MIB;
	}
	if (bus_sort == NAMED || (latch && latch->named))
		return nudge_bus_open("bus", &options, &bus);
	/* So that libkqueue's limits affect only the members that ask for its latch. */
	if (ON_LIBKQUEUE && !options.flags)
		options.flags = NUDGE_BUS_PIPES;
	if (bus_sort != PLACED)
		return nudge_bus_create(&options, &bus);

	int error = nudge_bus_size(&options, &size);

	return error ? error : nudge_bus_place(shared_memory(size), size, &options, &bus);
}

void fixture_close(void)
{
	while (batch_count)
		nudge_batch_destroy(batches[--batch_count]);
	while (join_count)
		leave(joined[join_count - 1].member);
	nudge_bus_close(bus);
	bus = NULL;
}

void replace_bus(struct nudge_bus *other)
{
	fixture_close();
	bus = other;
}

void open_bus(const char *path, const struct nudge_bus_options *options)
{
	replace_bus(NULL);
	OK(nudge_bus_open(path, options, &bus));
}

void *place_bus(const struct nudge_bus_options *options, size_t *size)
{
	replace_bus(NULL);
	OK(nudge_bus_size(options, size));

	void *memory = shared_memory(*size);

	OK(nudge_bus_place(memory, *size, options, &bus));
	return memory;
}

void remove_bus(void)
{
	replace_bus(NULL);
	if (access("bus", F_OK) == 0)
		OK(nudge_bus_remove("bus"));
}

struct nudge_member *join_as(const struct nudge_member_options *options)
{
	EXPECT(join_count < COUNT(joined));
	joined[join_count].set = NULL;
	OK(nudge_join(bus, options, &joined[join_count].member));
	put_off_reminders(joined[join_count].member);
	return joined[join_count++].member;
}

struct nudge_member *join(void)
{
	return join_as(MEMBER_OPTIONS(.flags = NUDGE_MEMBER_TELLABLE));
}

struct nudge_member *join_latched(void)
{
	if (latch->kind == NUDGE_LATCH_HOST_SIGNAL)
		handle_signal(latch->signal, ignore_signal);
	return join_as(MEMBER_OPTIONS(.flags = NUDGE_MEMBER_TELLABLE, .latch = latch->kind,
	                              .signal = latch->signal == SIGURG ? 0 : latch->signal));
}

struct nudge_member *listening(struct nudge_member *me, const char *channel)
{
	OK(nudge_subscribe(me, channel, 0, NULL));
	return me;
}

static size_t index_of(const struct nudge_member *me)
{
	for (size_t i = join_count; i--;)
		if (joined[i].member == me)
			return i;
	FAIL("the member is not the fixture's");
}

struct nudge_waitset *new_waitset(struct nudge_member *me)
{
	struct nudge_waitset **set = &joined[index_of(me)].set;

	OK(nudge_waitset_create(me, set));
	return *set;
}

struct nudge_batch *new_batch(uint32_t flags)
{
	EXPECT(batch_count < COUNT(batches));
	OK(nudge_batch_create(bus, flags, &batches[batch_count]));
	return batches[batch_count++];
}

void leave(struct nudge_member *me)
{
	size_t i = index_of(me);

	nudge_waitset_destroy(joined[i].set);
	nudge_leave(me);
	joined[i] = joined[--join_count];
	joined[join_count].member = NULL; /* or a leak checker would take it for a use */
}

struct nudge_stats stats(void)
{
	struct nudge_stats result = {.size = sizeof result};

	OK(nudge_stats_read(bus, &result));
	return result;
}

struct nudge_member_info info(nudge_id member)
{
	struct nudge_member_info result = {.size = sizeof result};

	OK(nudge_describe(bus, member, &result));
	return result;
}

uint64_t await_reasons(struct nudge_member *me)
{
	uint64_t reasons;

	OK(nudge_wait(me, NUDGE_FOREVER, &reasons));
	return reasons;
}

int pollable_fd(struct nudge_member *me)
{
	if (ON_LIBKQUEUE && latch && latch->kind == NUDGE_LATCH_KQUEUE)
		skip("libkqueue reports a signal late, from a thread");

	int fd = nudge_fd(me);

	EXPECT_THAT(fd, >=, 0);
	put_off_spinning(me);
	return fd;
}

void never_called(struct nudge_member *me, uint64_t reason, void *data)
{
	(void)me, (void)data;
	FAIL("the handler of reason %jx ran", (uintmax_t)reason);
}
