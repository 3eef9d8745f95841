/* SPDX-License-Identifier: MIT */
/* gap_checker.c: matches the history against the actors' memberships. */
#include "gap_checker.h"

#include <inttypes.h>

#include "inside.h"

/* What the history holds from one membership. */
struct contribution {
	nudge_id id;
	uint64_t position; /* of its latest batch, be that messages or gaps */
	uint32_t serial;   /* of its latest messages */
	bool gapped;
};

static struct contribution contributions[ACTORS][MEMBERSHIPS];
static uint64_t first_open[ACTORS]; /* earlier memberships are over, and owe nothing */
static nudge_id excused;            /* the sender that may have a needless gap, or ANY_SENDER */
static unsigned excuses, needless;

void excuse_needless_gap(nudge_id sender)
{
	excused = sender;
	excuses++;
}

unsigned needless_gaps(void)
{
	return needless;
}

static bool use_excuse(const struct contribution *contribution)
{
	if (excused != ANY_SENDER && excused != contribution->id)
		return false;
	return log_has_let_go(bus, contribution->position) && ++needless <= excuses;
}

static const struct membership *membership_at(int actor, uint64_t number)
{
	return &journals[actor].memberships[number % MEMBERSHIPS];
}

static struct contribution *contribution_of(int actor, uint64_t number)
{
	struct contribution *contribution = &contributions[actor][number % MEMBERSHIPS];
	nudge_id id = membership_at(actor, number)->id;

	if (contribution->id != id)
		*contribution = (struct contribution){.id = id};
	return contribution;
}

static bool find_membership(int actor, nudge_id id, uint64_t *number)
{
	uint64_t count = journals[actor].membership_count;

	for (*number = count; *number && count - *number < MEMBERSHIPS;)
		if (membership_at(actor, --*number)->id == id)
			return true;
	return false;
}

static _Noreturn void violation(const char *what, const struct event *event)
{
	FAIL("%s: position %" PRIu64 ", sender %#" PRIx64 ", on %s", what, event->position,
	     event->sender, channel_names[event->stamp.channel]);
}

void check_sender(const struct event *message)
{
	struct contribution *contribution;
	uint64_t number;

	if (!find_membership(message->stamp.author, message->sender, &number))
		violation("a message's sender is not its author", message);
	contribution = contribution_of(message->stamp.author, number);
	if (contribution->gapped)
		violation("a message came after its sender's gap", message);
	contribution->serial = message->stamp.serial;
	contribution->position = message->position;
}

/* Return: a bit for each channel on which the batch of gaps that starts with @gap must have one. */
static unsigned check_first_gap(const struct event *gap)
{
	const struct membership *membership;
	struct contribution *contribution;
	uint64_t number;
	int actor = 0;

	while (!find_membership(actor, gap->sender, &number))
		if (++actor == ACTORS)
			violation("a gap's sender was never an actor", gap);
	membership = membership_at(actor, number);
	contribution = contribution_of(actor, number);
	if (!membership->over)
		violation("a gap for a member that is still there", gap);
	if (membership->state == UNPREPARED)
		violation("a gap for a member that had nothing prepared", gap);
	if ((contribution->gapped || contribution->serial == membership->serial) &&
	    !use_excuse(contribution))
		violation(contribution->gapped ? "a second gap for one batch"
		                               : "a gap for a batch that arrived",
		          gap);
	contribution->gapped = true;
	contribution->position = gap->position;
	return membership->channels;
}

void check_gap(const struct event *gap)
{
	static unsigned to_come;
	unsigned channel = 1u << gap->stamp.channel;

	if (!to_come)
		to_come = check_first_gap(gap);
	if (!(to_come & channel))
		violation("a gap is repeated, or on a channel that its batch was not", gap);
	to_come &= ~channel;
	if (!(gap->flags & NUDGE_LAST) != !!to_come)
		violation("a batch's gaps end too soon or too late", gap);
}

static bool gap_is_due(int actor, uint64_t number)
{
	const struct membership *membership = membership_at(actor, number);
	const struct contribution *contribution = contribution_of(actor, number);

	return membership->state == PREPARED && !contribution->gapped &&
	       contribution->serial != membership->serial;
}

bool no_gap_is_due(void)
{
	for (int actor = 0; actor < ACTORS; actor++) {
		uint64_t count = journals[actor].membership_count, *number = &first_open[actor];

		EXPECT(count - *number <= MEMBERSHIPS);
		for (; *number < count && membership_at(actor, *number)->over; ++*number)
			if (gap_is_due(actor, *number))
				return false;
	}
	return true;
}
