/* SPDX-License-Identifier: MIT */
/* named.c: creating or converting a named bus beside a rival, and opening one in use. */
#include "common.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/files.h"
#include "support/trace.h"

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

/* == A bus of format 1 == */

#define OLD_POSITION 1000 /* some laps into its log */
#define OLD_SIZE (640 * KIB)

/*
 * An opener naps while it waits for a converter. A halted one will not move, so no time
 * need pass.
 */
int usleep(useconds_t time)
{
	(void)time;
	return 0;
}

/* It has one member, which is dead. */
static void make_old_bus(void)
{
	static uint32_t words[OLD_SIZE / 4];
	struct nudge_bus_options given = stage_options();
	const uint32_t limits[] = {given.members,     given.subscriptions, given.max_payload,
	                           given.max_batch,   given.queue_size,    given.backlog_limit,
	                           given.backlog_size};
	char path[PATH_MAX];

	memcpy(words, "libnudge\1", 9);
	memcpy(&words[3], limits, sizeof limits);
	words[60 / 4] = 1;             /* its storage is ready */
	words[72 / 4] = 1;             /* one slot has been used */
	words[192 / 4] = OLD_POSITION; /* head */
	words[516 / 4] = 1 << 2 | 2;   /* that slot is live, in its first generation */
	make_directory();
	snprintf(path, sizeof path, "%s/segment", bus_path);
	write_file(path, words, sizeof words);
}

/* Before the stage is open, the trial has no child but the victim. */
static pid_t only_child(void)
{
	FILE *children = fopen("/proc/thread-self/children", "r");
	int child;

	EXPECT(children && fscanf(children, "%d", &child) == 1);
	fclose(children);
	return child;
}

/* Only its lease makes a stopped converter a hindrance, and it drops that in its next call. */
static void rival_converts(void)
{
	rival_tries(NUDGE_BUS_EXISTING);
	if (rival_result == -ETXTBSY) {
		pid_t converter = only_child();

		EXPECT(!was_killed(VICTIM));
		trace_to_system_call(converter);
		trace_to_kernel_boundary(converter);
		rival_tries(NUDGE_BUS_EXISTING);
	}
	MUST(rival_result);
	EXPECT(bus_stats().position > OLD_POSITION);
	lagging = true; /* the witness has not heard the bus's latest position until say_hot() */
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
	{.name = "convert",
         .arrange = make_old_bus,
         .approach = plan_open,
         .open_late = rival_converts,
         .meanwhile = say_hot,
         .conclude = move_in,
         OPEN},
	{.name = "open", .approach = plan_open, .meanwhile = say_hot, .conclude = move_in, OPEN},
	{0},
};
