/* stage.c: the application's words lie at the start of the checker's memory, and the bus after. */
#include "stage.h"

#include "kernel.h"

#define APP_SIZE 4096

struct nudge_bus *bus;
struct nudge_member *members[SLOTS];
static int cues;

void stage_open(struct nudge_bus_options options)
{
	options.size = sizeof options;
	options.members = SLOTS;
	options.subscriptions = options.max_batch = 1;
	options.queue_size = 32 << 10;
	options.queues = 1;
	options.max_job = 8;
	if (!options.queue_jobs)
		options.queue_jobs = 1;
	if (!options.flags)
		options.flags = NUDGE_BUS_NO_EVENTFDS;
	if (!options.max_payload)
		options.max_payload = 64;
	if (!options.backlog_size)
		options.backlog_size = 16 << 10;
	kernel_reset();
	cues = 0;
	memset(shared_memory, 0, APP_SIZE);
	CHECK(nudge_bus_place(shared_memory + APP_SIZE, SHARED_SIZE - APP_SIZE, &options, &bus) ==
	      0);
}

void stage_close(void)
{
	for (int actor = 0; actor < SLOTS; actor++)
		leave(actor);
	nudge_bus_close(bus);
}

static struct nudge_member *join_with(int actor, uint32_t flags)
{
	struct nudge_member_options options = {.size = sizeof options, .flags = flags};

	CHECK(nudge_join(bus, &options, &members[actor]) == 0);
	return members[actor];
}

struct nudge_member *join(int actor, uint32_t flags)
{
	return join_with(actor, flags | NUDGE_MEMBER_NO_SPIN);
}

struct nudge_member *join_spinning(int actor)
{
	return join_with(actor, 0);
}

void leave(int actor)
{
	nudge_leave(members[actor]);
	members[actor] = NULL;
}

void await_cues(int count)
{
	while (cues < count)
		checker_yield();
}

void cue(void)
{
	cues++;
}

uint64_t app_load(int word)
{
	return LOAD(((shared64 *)shared_memory)[word], relaxed);
}

void app_store(int word, uint64_t value)
{
	STORE(((shared64 *)shared_memory)[word], value, relaxed);
}
