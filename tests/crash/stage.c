/* SPDX-License-Identifier: MIT */
/* stage.c: starting, awaiting and ending the actors of a trial. */
#include "stage.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "checker.h"
#include "gap_checker.h"
#include "inside.h"
#include "stepper.h"
#include "support/children.h"
#include "support/clock.h"
#include "support/fds.h"
#include "support/states.h"
#include "support/trace.h"

struct actor actors[ROLES];
const struct scenario *scenario;
const struct manner *manner;
bool lagging;

static pid_t processes[ROLES]; /* those that run freely */
static pid_t zombies[8];       /* buried only at the end, so that no late wake-up hits a stranger */
static unsigned zombie_count;
static nudge_id killed_ids[ROLES]; /* 0 for one that was no member */
static unsigned killed_roles;      /* a bit for each role */

/* == Actors == */

static void join(enum role role, uint32_t latch, uint32_t flags, enum waiting how, unsigned hears)
{
	/* A spin would never end, since the clock stands still. */
	actor_join(&actors[role], role, latch, flags | NUDGE_MEMBER_NO_SPIN);
	for (unsigned channel = 0; channel < CHANNELS; channel++)
		if (hears >> channel & 1)
			actor_subscribe(&actors[role], channel);
	take_post(&actors[role], how);
}

void enter(enum role role, unsigned hears)
{
	uint32_t latch = manner->latch == NUDGE_LATCH_FIFO ? NUDGE_LATCH_FIFO : NUDGE_LATCH_EVENTFD;

	join(role, latch, role == DROPPER ? NUDGE_MEMBER_DROP : 0, IN_POLL, hears);
}

void join_in_manner(enum role role, uint32_t flags, unsigned hears)
{
	join(role, manner->latch, flags, manner->waiting, hears);
}

void do_duties(enum role role)
{
	struct actor *actor = &actors[role];

	for (uint64_t reasons = 0; actor->me && !(reasons & QUIT);) {
		reasons = sleep_until_woken(actor);
		act_on(actor, reasons, UINT_MAX);
	}
	if (actor->me)
		quit_post(actor);
	_exit(EXIT_SUCCESS);
}

bool await_rest(enum role role)
{
	if (!processes[role] || state_of(processes[role]) != BUSY)
		return false;
	POLL_UNTIL(state_of(processes[role]) != BUSY);
	return true;
}

void open_own_handle(void)
{
	struct nudge_bus_options options = {.size = sizeof options, .flags = NUDGE_BUS_EXISTING};

	if (manner->named)
		MUST(nudge_bus_open(bus_path, &options, &bus));
}

void spawn(enum role role, unsigned hears, void (*first)(void))
{
	processes[role] = fork_tied_child();
	if (processes[role] == 0) {
		open_own_handle();
		join_in_manner(role, 0, hears);
		if (first)
			first();
		do_duties(role);
	}
	await_rest(role);
	EXPECT(board->posts[role].id);
}

void admit(enum role role, pid_t process)
{
	processes[role] = process;
}

bool anyone_has_ended(void)
{
	return zombie_count > 0;
}

static void note_end(enum role role)
{
	EXPECT(zombie_count < COUNT(zombies));
	zombies[zombie_count++] = processes[role];
	processes[role] = 0;
	board->posts[role].id = 0;
}

void dismiss(enum role role)
{
	if (board->posts[role].id)
		MUST(nudge_send(bus, board->posts[role].id, QUIT));
	await_rest(role);
	if (board->posts[role].id)
		FAIL("actor %d slept through a send", role);
	await_end(processes[role]);
	note_end(role);
}

void kill_actor(enum role role)
{
	kill_child(processes[role]);
	killed_ids[role] = board->posts[role].id;
	killed_roles |= 1u << role;
	note_killed(role);
	if (bus && unmarked_sender(bus))
		excuse_needless_gap(unmarked_sender(bus));
	note_end(role);
}

bool was_killed(enum role role)
{
	return killed_roles >> role & 1;
}

void kill_actor_in_call(enum role role, void (*first)(void), void (*call)(void),
                        bool (*is_time)(void))
{
	processes[role] = fork_tied_child();
	if (processes[role] == 0) {
		join_in_manner(role, 0, 0);
		trace_me();
		halt_for_tracer();
		first();
		call_in_steps(call);
		FAIL("actor %d finished the call in which it was to die", role);
	}
	trace_child(processes[role]);
	run_to_call(processes[role]);
	while (!is_time())
		EXPECT_EQ(trace_step(processes[role]), SIGTRAP);
	kill_actor(role);
}

static bool is_lagging(enum role role)
{
	return lagging && (role == LAGGARD || role == DROPPER);
}

static bool act_if_woken(struct actor *actor)
{
	if (!actor->me || is_lagging(actor->number) || !readable(actor->fd))
		return false;
	act_on(actor, nudge_take(actor->me), UINT_MAX);
	return true;
}

/* One calm round is not enough, since a process may wake another between our looks at them. */
void let_others_act(void)
{
	for (int calm_rounds = 0; calm_rounds < 2;) {
		bool busy = false;

		for (enum role role = WITNESS; role < ROLES; role++)
			busy |= processes[role] ? await_rest(role) : act_if_woken(&actors[role]);
		calm_rounds = busy ? 0 : calm_rounds + 1;
	}
	check_journals();
}

/* == Traffic == */

void say(enum channel channel, unsigned padding)
{
	struct shape shape = {.parts = 1, .channels = {channel}, .padding = padding};

	if (actor_publish(&actors[AUTHOR], shape, 0) == 0)
		return;
	/* A reader that is free to act may hold us up, but only until it has its turn. */
	let_others_act();
	if (actor_publish(&actors[AUTHOR], shape, 0) == -EAGAIN)
		FAIL("no progress: a publish on %s was refused, on account of member %#llx",
		     channel_names[channel], (unsigned long long)nudge_held_by(actors[AUTHOR].me));
}

/* The sizes vary. The two readers that may hear FLOOD keep up, so that they hold nobody up. */
void flood(uint64_t batches)
{
	for (uint64_t sent = 1; sent <= batches; sent++) {
		say(FLOOD, sent % 8 * 8);
		if (sent % 64 == 0 || sent == batches) {
			act_if_woken(&actors[WITNESS]);
			act_if_woken(&actors[NEWCOMER]);
		}
	}
}

void expect_none(const char *(*left_to_do)(int actor), const char *when)
{
	let_others_act();
	for (enum role role = WITNESS; role < ROLES; role++) {
		bool is_member =
			processes[role] ? board->posts[role].id != 0 : actors[role].me != NULL;
		const char *what = is_member && !is_lagging(role) ? left_to_do(role) : NULL;

		if (what)
			FAIL("%s, actor %d sleeps but %s", when, role, what);
	}
}

/* == The bus == */

struct nudge_bus_options stage_options(void)
{
	return (struct nudge_bus_options){
		.size = sizeof(struct nudge_bus_options),
		.flags = manner->latch == NUDGE_LATCH_FIFO && !manner->named ? NUDGE_BUS_PIPES : 0,
		.members = 8,
		.subscriptions = 1,
		.max_payload = sizeof(struct stamp) + MAX_PADDING,
		.max_batch = 20 * KIB,
		.queue_size = 32 * KIB,
		.queues = 1,
		.queue_jobs = 4,
		.max_job = JOB_SIZE,
		.backlog_limit = scenario->low_limit ? 20 * KIB : 40 * KIB,
		.backlog_size = (scenario->one_backlog_block ? 16 : 256) * KIB};
}

void stage_open(void)
{
	struct nudge_bus_options options = stage_options();

	if (scenario->open_late)
		scenario->open_late();
	else if (manner->named)
		MUST(nudge_bus_open(bus_path, &options, &bus));
	else
		MUST(nudge_bus_create(&options, &bus));
	MUST(nudge_bus_limits(bus, &options));
	board->members = options.members;
	enter(WITNESS, 0);
	actor_subscribe_to_all(&actors[WITNESS], "c/");
	enter(AUTHOR, 0);
	use_up_patrol(actors[AUTHOR].me); /* so that each scenario decides who looks next */
}

void stage_close(void)
{
	for (enum role role = WITNESS; role < ROLES; role++) {
		if (processes[role])
			dismiss(role);
		else if (actors[role].me)
			quit_post(&actors[role]);
	}
	expect_bus_empty();
	EXPECT(slots_taken(bus) == 0);
	if (manner->named) {
		MUST(nudge_bus_remove(bus_path));
		EXPECT(bus_directory_is_empty());
	}
	while (zombie_count) {
		int status = bury(zombies[--zombie_count]);

		EXPECT(status == 0 || status == SIGKILL);
	}
}

void reap_the_killed(void)
{
	struct nudge_member_info info = {.size = sizeof info};

	EXPECT(MUST(nudge_reap(bus, 0)) <= __builtin_popcount(killed_roles));
	for (enum role role = WITNESS; role < ROLES; role++) {
		if (board->posts[role].id && nudge_describe(bus, board->posts[role].id, &info))
			FAIL("actor %d lives, but has lost its slot", role);
		if (killed_ids[role] && nudge_describe(bus, killed_ids[role], &info) != -ESRCH)
			FAIL("actor %d was killed, but still has its slot", role);
	}
}
