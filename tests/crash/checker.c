/* SPDX-License-Identifier: MIT */
/* checker.c: replays each journal against the history, of which it keeps the recent part. */
#include "checker.h"

#include <inttypes.h>
#include <string.h>

#include "gap_checker.h"

#define WINDOW (1u << 18) /* messages of the history that are kept */

/* An actor, as far as its journal has been replayed. */
struct reader {
	uint64_t replayed;
	uint64_t next;          /* its place in the history */
	uint64_t heard;         /* the position after that of its latest message */
	uint64_t excused_below; /* a gap covers the positions below this */
	uint64_t since[CHANNELS];
	unsigned subscribed;
	bool drops;
};

static struct event history[WINDOW];
static uint64_t history_length;
static uint32_t latest_serial[ACTORS]; /* each author's, in the history */
static struct reader readers[ACTORS];
static struct tally tally;

static const struct event *history_at(uint64_t index)
{
	EXPECT(index < history_length && history_length - index <= WINDOW);
	return &history[index % WINDOW];
}

static _Noreturn void violation(const char *what, int actor, const struct event *event)
{
	FAIL("%s: actor %d, position %" PRIu64 ", part %u of batch %u by actor %u on %s", what,
	     actor, event->position, event->stamp.part, event->stamp.serial, event->stamp.author,
	     channel_names[event->stamp.channel]);
}

/* == The history == */

static void check_new_batch(const struct event *event)
{
	const struct stamp *stamp = &event->stamp;
	uint32_t latest = latest_serial[stamp->author];

	if (stamp->part != 0)
		violation("a batch lacks its start", WITNESS, event);
	if (stamp->serial <= latest)
		violation("repeated or out of order", WITNESS, event);
	if (latest < stamp->accepted)
		violation("an accepted batch was lost before this", WITNESS, event);
	if (latest > stamp->possible)
		violation("a refused or uncommitted batch came before this", WITNESS, event);
	check_sender(event);
	latest_serial[stamp->author] = stamp->serial;
	tally.batches++;
}

static bool follows(const struct event *event, const struct event *last)
{
	if (event->position != last->position || event->sender != last->sender ||
	    event->stamp.serial != last->stamp.serial)
		return false;
	return event->flags & NUDGE_GAP || event->stamp.part == last->stamp.part + 1;
}

static void extend_history(const struct event *event)
{
	const struct event *last = history_length ? history_at(history_length - 1) : NULL;
	bool starts = !last || last->flags & NUDGE_LAST;

	if (starts && event->position < readers[WITNESS].heard)
		violation("repeated or out of order", WITNESS, event);
	if (!starts && !follows(event, last))
		violation("a batch was cut short by this", WITNESS, event);
	if (event->flags & NUDGE_GAP) {
		check_gap(event);
		tally.died_prepared += starts;
	} else if (!(event->flags & NUDGE_LAST) != (event->stamp.part + 1 < event->stamp.parts)) {
		violation("NUDGE_LAST is wrong", WITNESS, event);
	} else if (starts) {
		check_new_batch(event);
	}
	history[history_length++ % WINDOW] = *event;
}

/* Is the batch at @position, if there is one, wholly in the history? */
static bool history_covers(uint64_t position)
{
	const struct event *last = history_length ? history_at(history_length - 1) : NULL;

	return last && (last->position > position ||
	                (last->position == position && last->flags & NUDGE_LAST));
}

static bool history_has_accepted(void)
{
	for (int author = 0; author < ACTORS; author++) {
		if (latest_serial[author] > journals[author].possible)
			FAIL("actor %d's refused or uncommitted batch was delivered", author);
		if (latest_serial[author] < journals[author].accepted)
			return false;
	}
	return !history_length || history_at(history_length - 1)->flags & NUDGE_LAST;
}

/* == Readers == */

static bool wants(const struct reader *reader, const struct event *message)
{
	unsigned channel = message->stamp.channel;

	return reader->subscribed >> channel & 1 && message->position >= reader->since[channel];
}

static bool must_hear(const struct reader *reader, const struct event *message)
{
	return wants(reader, message) && message->position >= reader->excused_below;
}

static void check_delivery(int actor, const struct event *event)
{
	struct reader *reader = &readers[actor];

	if (!wants(reader, event))
		violation("not subscribed", actor, event);
	while (reader->next < history_length) {
		const struct event *expected = history_at(reader->next++);

		if (expected->position == event->position && expected->sender == event->sender &&
		    memcmp(&expected->stamp, &event->stamp, sizeof event->stamp) == 0)
			return;
		if (expected->position > event->position)
			break;
		if (must_hear(reader, expected))
			violation("lost", actor, expected);
	}
	violation("repeated, out of order, or unknown to the witness", actor, event);
}

static void start_subscription(int actor, const struct event *event)
{
	struct reader *reader = &readers[actor];

	if (event->position < reader->heard)
		violation("a subscription starts in the past", actor, event);
	/* The history may have grown between the call and its note in the journal. */
	if (!reader->subscribed)
		reader->next = history_length;
	while (reader->next && history_at(reader->next - 1)->position >= event->position)
		reader->next--;
	reader->subscribed |= 1u << event->stamp.channel;
	reader->since[event->stamp.channel] = event->position;
}

static void replay(int actor, const struct event *event)
{
	struct reader *reader = &readers[actor];

	switch (event->kind) {
	case JOINED:
	case LEFT:
		*reader = (struct reader){.replayed = reader->replayed,
		                          .drops = event->flags & NUDGE_MEMBER_DROP};
		break;
	case SUBSCRIBED:
		start_subscription(actor, event);
		break;
	case UNSUBSCRIBED:
		reader->subscribed &= ~(1u << event->stamp.channel);
		break;
	case GAP:
		if (!reader->drops)
			FAIL("actor %d holds its publishers, yet got a gap", actor);
		reader->excused_below = event->position;
		tally.gaps++;
		break;
	case RECEIVED:
		if (actor == WITNESS)
			extend_history(event);
		check_delivery(actor, event);
		reader->heard = event->position + 1;
		tally.deliveries++;
		break;
	}
}

/* Return: false if the rest cannot be judged until the witness catches up. */
static bool replay_journal(int actor)
{
	struct reader *reader = &readers[actor];
	uint64_t length = journals[actor].length;

	EXPECT(length - reader->replayed <= JOURNAL_SIZE / 2);
	for (; reader->replayed < length; reader->replayed++) {
		const struct event *event =
			&journals[actor].events[reader->replayed % JOURNAL_SIZE];

		if (actor != WITNESS && event->kind == RECEIVED && !history_covers(event->position))
			return false;
		replay(actor, event);
	}
	return true;
}

void check_journals(void)
{
	for (int actor = WITNESS; actor < ACTORS; actor++)
		replay_journal(actor);
}

/*
 * Is there a message in the history that @actor must yet hear? One that an interrupted publisher or
 * reaper appended need not be heard until that process resumes or is reaped.
 */
static bool is_owed(int actor, bool even_if_interrupted)
{
	struct reader *reader = &readers[actor];

	if (!replay_journal(actor))
		return even_if_interrupted;
	if (!reader->subscribed)
		return false;
	while (reader->next < history_length && !wants(reader, history_at(reader->next)))
		reader->next++;
	for (uint64_t index = reader->next; index < history_length; index++) {
		const struct event *message = history_at(index);
		bool accepted = !(message->flags & NUDGE_GAP) &&
		                message->stamp.serial <= journals[message->stamp.author].accepted;

		if (must_hear(reader, message) && (accepted || even_if_interrupted))
			return true;
	}
	return false;
}

const char *undelivered(int actor)
{
	struct post *post = &board->posts[actor];

	if (post->pings_seen < post->pings_sent)
		return "has not taken a reason";
	if (is_owed(actor, false) || (actor == WITNESS && !history_has_accepted()))
		return "has not read its messages";
	return NULL;
}

static bool has_worker(void)
{
	struct nudge_queue_info info = NUDGE_QUEUE_INFO_INIT;

	return nudge_queue_describe(bus, 0, &info) == 0 && info.workers;
}

const char *unfinished(int actor)
{
	struct post *post = &board->posts[actor];
	const char *what = undelivered(actor);

	if (what)
		return what;
	if (post->refused)
		return "waits for room";
	if (post->in_barrier)
		return "waits for a barrier";
	if (post->quota > 0)
		return "has work left";
	if (is_owed(actor, true) ||
	    (actor == WITNESS && readers[WITNESS].heard != bus_stats().position))
		return "has not read a batch whose publisher was interrupted";
	if (actor == WITNESS && has_worker() && ledger_undone())
		return "sees a job that no worker has done";
	if (actor == WITNESS && !no_gap_is_due())
		return "has neither the messages nor the gaps of a batch that died prepared";
	return NULL;
}

struct tally checked_so_far(void)
{
	return tally;
}
