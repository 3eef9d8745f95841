/* SPDX-License-Identifier: MIT */
/* named.c: creating a named bus beside another creator, and opening one in use. */
#include "common.h"

#include <errno.h>
#include <sys/stat.h>

#define RIVAL_MEMBERS 9 /* not what the victim asks for */

static struct nudge_bus_options options;
static int rival_result;

/* == The victim == */

/* A process's first bus also sets up libraries, which touches nothing shared. */
static void plan_open(void)
{
	struct nudge_bus *first;

	options = stage_options();
	MUST(nudge_bus_create(&options, &first));
	nudge_bus_close(first);
}

static void plan_exclusive(void)
{
	plan_open();
	options.flags |= NUDGE_BUS_EXCLUSIVE;
}

static void call_open(void)
{
	result = nudge_bus_open(bus_path, &options, &bus);
}

/* It is on the survivors' bus if it gets their messages, which every trial ends by sending. */
static void move_in(void)
{
	MUST(result);
	MUST(nudge_bus_limits(bus, &options));
	EXPECT(options.members == board->members);
	EXPECT(nudge_bus_stale(bus) == 0);
	call_join();
	settle_in();
}

static void move_in_if_first(void)
{
	EXPECT(result == (board->rival_created ? -EEXIST : 0));
	if (result) {
		plan_open();
		call_open();
	}
	move_in();
}

/* == Its rival == */

static void rival_tries(uint32_t flags)
{
	struct nudge_bus_options other = stage_options();

	other.flags |= flags;
	other.members = RIVAL_MEMBERS;
	rival_result = nudge_bus_open(bus_path, &other, &bus);
}

static void rival_opens(void)
{
	rival_tries(0);
	MUST(rival_result);
}

static void rival_opens_exclusively(void)
{
	rival_tries(NUDGE_BUS_EXCLUSIVE);
	board->rival_created = rival_result == 0;
	if (rival_result == -EEXIST)
		rival_tries(NUDGE_BUS_EXISTING);
	MUST(rival_result);
}

/* A bus that is half made is either not there yet or can be used. */
static void rival_looks_first(void)
{
	rival_tries(NUDGE_BUS_EXISTING);
	if (rival_result == -ENOENT)
		rival_tries(0);
	MUST(rival_result);
}

static void make_directory(void)
{
	EXPECT(mkdir(bus_path, 0700) == 0);
}

#define OPEN .buses = NAMED_ONLY, .every_pass = true, .outsider = true, .call = call_open

const struct scenario named_scenarios[] = {
	{.name = "create",
         .approach = plan_open,
         .open_late = rival_opens,
         .conclude = move_in,
         OPEN},
	{.name = "create-exclusive",
         .costly = true,
         .approach = plan_exclusive,
         .open_late = rival_opens_exclusively,
         .conclude = move_in_if_first,
         OPEN},
	{.name = "create-in-directory",
         .costly = true,
         .arrange = make_directory,
         .approach = plan_open,
         .open_late = rival_looks_first,
         .conclude = move_in,
         OPEN},
	{.name = "open", .approach = plan_open, .meanwhile = say_hot, .conclude = move_in, OPEN},
	{0},
};
