/* reclaim.c: finding the readers that hold the log, and the batches that they still want. */
#include "channel/write/reclaim.h"

#include "base/bitmap.h"
#include "channel/announce.h"
#include "channel/backlog.h"
#include "channel/behind.h"
#include "channel/log.h"
#include "channel/scan.h"
#include "channel/write/saver.h"
#include "latch/wake.h"
#include "reason/waiters.h"

/* One call of nu_reclaim_up_to(). */
struct reclaim {
	const struct seat *seat;
	uint64_t tail; /* where we last put it; if it has moved on, another publisher is at work */
	uint64_t need; /* the tail that the caller must have */
	uint64_t goal; /* the tail that we try for, which is no lower */

	/* The laggards are the members whose cursors are below the goal. */
	uint32_t words;
	uint64_t laggards[MAX_WORDS];
	struct regions regions;

	uint64_t members[MAX_WORDS]; /* of the batch in hand */
};

static uint64_t cursor_of(const struct nudge_bus *bus, uint32_t index)
{
	return LOAD(bus->slots[index].cursor, seq_cst); /* [park] [behind] */
}

static void add_laggard(struct reclaim *reclaim, nudge_id id)
{
	bitset_set(reclaim->laggards, id_index(id));
	/* Its publisher may have died between unparking it and waking it. */
	wake_member(reclaim->seat->bus, id);
}

static struct regions regions_of_laggards(const struct reclaim *reclaim)
{
	struct regions all = {0};
	uint32_t index;

	for (uint32_t word = 0; word < reclaim->words; word++)
		FOR_EACH_BIT(index, word * 64, reclaim->laggards[word]) {
			struct regions regions = nu_filter_regions(reclaim->seat->bus, index);

			for (int i = 0; i < REGIONS / 64; i++)
				all.bits[i] |= regions.bits[i];
		}
	return all;
}

/* Fills in `laggards`. Returns the lowest position that anybody may still want, or else @head. */
static uint64_t find_laggards(struct reclaim *reclaim, uint64_t head)
{
	const struct nudge_bus *bus = reclaim->seat->bus;
	uint32_t slots = bus_slots_used(bus);
	uint64_t least = head;

	reclaim->words = divide_up(slots, 64);
	memset(reclaim->laggards, 0, reclaim->words * sizeof *reclaim->laggards);
	for (uint32_t i = 0; i < slots; i++) {
		nudge_id id = slot_member(bus, i);
		uint64_t cursor = id ? cursor_of(bus, i) : cursor_make(0, PARKED);

		if (cursor_is_before(cursor, least))
			least = cursor_position(cursor);
		if (cursor_is_before(cursor, reclaim->goal))
			add_laggard(reclaim, id);
	}
	return least;
}

/*
 * Narrows `members` to the laggards that have yet to read @batch, and fills in its `first`, `words`
 * and `slowest`. Returns whether any is left.
 */
static bool find_readers(struct reclaim *reclaim, struct unread *batch)
{
	uint64_t furthest_back = UINT64_MAX;
	uint32_t index;

	batch->words = 0;
	for (uint32_t word = 0; word < reclaim->words; word++) {
		reclaim->members[word] &= reclaim->laggards[word];
		FOR_EACH_BIT(index, word * 64, reclaim->members[word]) {
			uint64_t cursor = cursor_of(reclaim->seat->bus, index);

			if (!cursor_is_before(cursor, batch->position + 1)) {
				bitset_clear(reclaim->members, index);
				continue;
			}
			if (cursor_position(cursor) < furthest_back) {
				furthest_back = cursor_position(cursor);
				batch->slowest = index;
			}
			batch->first = batch->words ? batch->first : word;
			batch->words = word - batch->first + 1;
		}
	}
	return batch->words;
}

/* Has slot @index post NUDGE_ROOM as soon as it reads anything, or else drops its batches. */
static void ask_to_read(struct nudge_bus *bus, uint32_t index, uint64_t position)
{
	for (;;) {
		uint64_t cursor = cursor_of(bus, index);
		nudge_id id = slot_member(bus, index);

		if (!id || !cursor_is_before(cursor, position + 1))
			return;
		if (!behind_may_drop(&bus->slots[index])) {
			nu_behind_mark(bus, index, cursor_position(cursor) + 1);
			return;
		}
		if (nu_behind_drop(bus, id, cursor, log_end(bus)))
			return;
	}
}

/* The backlog is full. Those that want @batch could make room, and so could those that fill it. */
static NOINLINE void ask_for_room(const struct reclaim *reclaim, const struct unread *batch)
{
	struct nudge_bus *bus = reclaim->seat->bus;
	uint64_t members[MAX_WORDS] = {0};
	uint32_t index;

	memcpy(members, batch->members, reclaim->words * sizeof *members);
	nu_backlog_add_readers(bus, members);
	for (uint32_t word = 0; word < bus->layout.words; word++)
		FOR_EACH_BIT(index, word * 64, members[word])
			ask_to_read(bus, index, batch->position);
}

static bool move_tail(struct reclaim *reclaim, uint64_t position)
{
	if (position != reclaim->tail &&
	    !log_move_tail(reclaim->seat->bus, reclaim->tail, position))
		return false;
	reclaim->tail = position;
	return true;
}

/*
 * Gets tail past @batch, which is the first that a laggard may want. The result is SAVED also if
 * nobody turns out to need it.
 */
static enum saving pass(struct reclaim *reclaim, struct unread *batch)
{
	if (!move_tail(reclaim, batch->position))
		return OVERTAKEN;
	/* After asking we try once more: a member that read just before that would post nothing. */
	for (bool asked = false; find_readers(reclaim, batch); asked = true) {
		enum saving result = nu_saver_save(reclaim->seat, batch);

		reclaim->tail += result == SAVED;
		if (result != NO_ROOM || asked || reclaim->tail >= reclaim->need)
			return result;
		ask_for_room(reclaim, batch);
	}
	return move_tail(reclaim, batch->position + 1) ? SAVED : OVERTAKEN;
}

/* A scan remembers the last record that it saw, so each move of tail is followed by a new one. */
static bool find_batch(struct reclaim *reclaim, struct unread *batch)
{
	struct scan scan = {
		.bus = reclaim->seat->bus,
		.next = reclaim->tail,
		.end = reclaim->goal,
		.question = {.words = reclaim->words, .answer = reclaim->members},
		.members = reclaim->laggards,
		.regions = reclaim->regions,
	};

	if (!nu_scan_next(&scan))
		return false;
	*batch = (struct unread){.position = scan.position,
	                         .record = scan.record,
	                         .size = scan.size,
	                         .members = reclaim->members};
	return true;
}

static int save_up_to_goal(struct reclaim *reclaim, struct refusal *refusal)
{
	struct nudge_bus *bus = reclaim->seat->bus;
	enum saving result = SAVED;
	struct unread batch;
	bool passed_any = false;

	reclaim->regions = regions_of_laggards(reclaim);
	while (find_batch(reclaim, &batch) && (result = pass(reclaim, &batch)) == SAVED)
		passed_any = true;
	if (result == SAVED)
		move_tail(reclaim, reclaim->goal);
	/* Another publisher may have been refused for want of the very blocks that we had. */
	if (passed_any && backlog_blocks(bus) == bus->backlog.count)
		nu_waiters_post(bus, NUDGE_ROOM);
	if (result != NO_ROOM || reclaim->tail >= reclaim->need)
		return 0; /* OVERTAKEN too: another publisher has raised tail */
	*refusal = (struct refusal){slot_member(bus, batch.slowest), .pool_ran_out = true};
	return -EAGAIN;
}

/*
 * Whether every batch up to the goal is in the caller's own streak, whose audience has no laggard.
 * Members that are stalled on other channels are always laggards, and would otherwise have every
 * batch looked at.
 */
static bool is_for_no_laggard(const struct reclaim *reclaim, const struct audience *audience)
{
	if (!streak_has(&audience->streak, reclaim->tail, reclaim->goal))
		return false;
	FOR_EACH_PART(part, audience)
		if (part->word < reclaim->words && part->bits & reclaim->laggards[part->word])
			return false;
	return true;
}

int nu_reclaim_up_to(const struct audience *audience, uint64_t need, struct refusal *refusal)
{
	const struct seat *seat = audience->seat;
	struct nudge_bus *bus = seat->bus;
	struct reclaim reclaim; /* its bitsets are large, and only their first words are used */

	nu_announce_unfinished(bus);
	/* Head is read before the slots: whoever joins or unparks later starts at or above it. */
	uint64_t tail = log_tail(bus), head = log_head(bus);

	if (tail >= need)
		return 0;
	if (need > head || head > MAX_POSITION ||
	    (head - tail > bus->log.size && log_tail(bus) == tail))
		return -EBADMSG;
	reclaim.seat = seat;
	reclaim.need = need;
	/* A quarter of what the log holds, so that many publishes share one look at the slots. */
	reclaim.goal = max64(need, tail + (head - tail) / 4);
	reclaim.tail = max64(tail, find_laggards(&reclaim, head));
	if (is_for_no_laggard(&reclaim, audience))
		reclaim.tail = reclaim.goal;
	log_raise_tail(bus, reclaim.tail);
	return reclaim.tail >= reclaim.goal ? 0 : save_up_to_goal(&reclaim, refusal);
}
