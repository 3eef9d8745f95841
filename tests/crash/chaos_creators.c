/* SPDX-License-Identifier: MIT */
/*
 * chaos_creators.c: processes race to create a named bus, while some are killed or stopped.
 * Each asks for different limits. All who get through must be on one bus, and wake through a FIFO.
 */
#include "chaos.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "support/children.h"
#include "support/clock.h"
#include "support/fds.h"
#include "support/random.h"

#define CREATORS 4

struct creator {
	pid_t pid;
	int pipe; /* from which its report comes */
};

/* What a creator tells once it has joined. */
struct report {
	nudge_id id;
	uint64_t members; /* of the bus that it got */
};

/* Return: the limit on members of the bus that was opened, which shows who made it. */
static uint32_t open_with(uint32_t members, struct nudge_bus **opened)
{
	struct nudge_bus_options options = small_bus_options();

	options.members = members;
	MUST(nudge_bus_open(bus_path, &options, opened));
	MUST(nudge_bus_limits(*opened, &options));
	return options.members;
}

static _Noreturn void create_and_wait(int number, int to_parent)
{
	struct nudge_member_options options = {.size = sizeof options, .latch = NUDGE_LATCH_FIFO};
	struct nudge_member *me;
	struct report report;
	uint64_t reasons;

	OK(raise(SIGSTOP)); /* so that all start together */
	report.members = open_with(CREATORS + 1 + number, &bus);
	MUST(nudge_join(bus, &options, &me));
	report.id = nudge_self(me);
	EXPECT_EQ(write(to_parent, &report, sizeof report), sizeof report);
	MUST(nudge_wait(me, NUDGE_FOREVER, &reasons));
	EXPECT(reasons == QUIT);
	nudge_leave(me);
	_exit(EXIT_SUCCESS);
}

static void start_creators(struct creator creators[CREATORS])
{
	for (int number = 0; number < CREATORS; number++) {
		int ends[2];

		OK(pipe(ends));
		creators[number] = (struct creator){.pid = fork_tied_child(), .pipe = ends[0]};
		if (creators[number].pid == 0)
			create_and_wait(number, ends[1]);
		close(ends[1]);
		await_stop(creators[number].pid);
	}
	for (int number = 0; number < CREATORS; number++)
		signal_child(creators[number].pid, SIGCONT);
}

static void dismiss_creator(struct creator creator, uint32_t members)
{
	struct report report;

	EXPECT(read_from_pipe(creator.pipe, &report, sizeof report));
	EXPECT_EQ(report.members, members);
	MUST(nudge_send(bus, report.id, QUIT));
	await_success(creator.pid);
}

void race_creators(uint64_t *rng)
{
	int killed = (int)random_below(rng, CREATORS);
	int stopped = (killed + 1 + (int)random_below(rng, CREATORS - 1)) % CREATORS;
	struct creator creators[CREATORS];
	uint32_t members;

	start_creators(creators);
	/* Time is the subject: this decides how far they have got when the two are struck. */
	let_time_pass(random_below(rng, 300) * US);
	signal_child(creators[stopped].pid, SIGSTOP);
	kill_child(creators[killed].pid);

	members = open_with(CREATORS, &bus);
	for (int number = 0; number < CREATORS; number++)
		if (number != killed && number != stopped)
			dismiss_creator(creators[number], members);
	/* Only the killed one may be found dead. */
	EXPECT(MUST(nudge_reap(bus, 0)) <= 1);
	signal_child(creators[stopped].pid, SIGCONT);
	dismiss_creator(creators[stopped], members);
	EXPECT(bury(creators[killed].pid) == SIGKILL);
	for (int number = 0; number < CREATORS; number++)
		close(creators[number].pipe);
	expect_bus_empty();
	nudge_bus_close(bus);
	MUST(nudge_bus_remove(bus_path));
}
