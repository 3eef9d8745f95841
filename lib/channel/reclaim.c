/*
 * reclaim.c: publishers move the cursors of readers that hold the log. What a reader wants goes
 * to its backlog first, or is dropped if it chose that; the move and the notice are one CAS.
 */
#include "channel/reclaim.h"

#include "channel/audience.h"
#include "channel/backlog.h"
#include "channel/filter.h"
#include "channel/log.h"
#include "reason.h"

#define NOWHERE UINT64_MAX

/* One reader that is in the way. */
struct laggard {
	struct nudge_bus *bus;
	struct slot *slot;
	uint32_t index;
	bool lossless;
	struct regions regions;
	const struct record *record; /* the last that find_wanted() found */
	uint32_t size;
};

bool nu_reclaim_refuses(struct nudge_member *me)
{
	const struct audience *audience = &me->audience;
	shared64 *behind = me->bus->bitmaps[BITMAP_BEHIND];

	for (uint32_t i = 0; i < audience->count; i++) {
		uint32_t word = audience->words[i], index;

		/* Relaxed: a lost hint is set again when the log next fills. */
		FOR_EACH_BIT(index, word * 64, audience->bits[word] & LOAD(behind[word], relaxed)) {
			nudge_id id = occupant(me->bus, index);

			if (!id || !slot_is_behind(&me->bus->slots[index])) {
				bitmap_clear(behind, index);
			} else if (!audience_is_everyone(audience)) {
				wake(me->bus,
				     id); /* whoever marked it may have stopped before this */
				me->writer.held_by = id;
				return true;
			}
		}
	}
	return false;
}

/* Where the reader of @cursor goes on from, or NOWHERE if it holds nothing. */
static uint64_t place_of(const struct nudge_bus *bus, uint64_t cursor)
{
	if (cursor_state(cursor) == PARKED)
		return NOWHERE;
	return max64(cursor_position(cursor), log_tail(bus));
}

/* The first position in [@from, @to) that matches, or @to. A guess, until tail is read again. */
static uint64_t find_wanted(struct laggard *laggard, uint64_t from, uint64_t to)
{
	const struct nudge_bus *bus = laggard->bus;

	for (; from < to; from++) {
		uint64_t entry = log_entry(&bus->log, from);

		if (!entry_is(&bus->log, entry, from))
			break;
		if (!regions_have(&laggard->regions, entry_region(entry)))
			continue;
		laggard->record = log_record(&bus->log, entry, &laggard->size);
		if (laggard->record &&
		    nu_filter_matches(bus, messages_of(laggard->record, laggard->size),
		                      laggard->index))
			return from;
	}
	return to;
}

/* Whether its backlog, with what the log has for it in [@from, @to), reaches the limit. */
static bool owed_too_much(struct laggard *laggard, uint64_t from, uint64_t to)
{
	uint64_t limit = laggard->bus->limits.backlog_limit, owed = 0;

	if (LOAD(laggard->slot->cursor, seq_cst) & MOVED) /* [label] */
		/* Less the last block, which may be nearly empty. */
		owed = max64(nu_backlog_held(laggard->bus, laggard->index), BLOCK_SIZE) -
		       BLOCK_SIZE;
	while (owed < limit && (from = find_wanted(laggard, from, to) + 1) <= to)
		owed += round_up(laggard->size, LINE);
	return owed >= limit;
}

/* Until half way, so that its publishers sleep once for many batches and not once for each. */
static void mark_behind(struct laggard *laggard, uint64_t place, uint64_t head)
{
	if (!slot_is_behind(laggard->slot))
		raise_to(&laggard->slot->behind_until, head - (head - place) / 2); /* [behind] */
	bitmap_set(laggard->bus->bitmaps[BITMAP_BEHIND], laggard->index);
}

/* Moves the cursor to @goal. Returns where it stands, which is less if the backlog is full. */
static uint64_t move(struct nudge_member *me, struct laggard *laggard, uint64_t goal)
{
	struct saver saver = {.me = me, .reader = laggard->index};
	uint64_t place;

	for (;;) {
		uint64_t cursor = LOAD(laggard->slot->cursor, seq_cst); /* [park] */

		place = place_of(me->bus, cursor);
		if (place >= goal)
			break;
		uint64_t to = find_wanted(laggard, place, goal), moved = cursor & MOVED;

		if (to == goal) {
			/* Nothing for it. */
		} else if (!laggard->lossless) {
			to = goal;
			moved = MOVED;
		} else if (nu_backlog_save(&saver, to, laggard->record, laggard->size)) {
			to++;
			moved = MOVED;
		} else if (log_still_has(me->bus, place)) {
			goal = to;
		} else {
			continue;
		}
		if (log_still_has(me->bus,
		                  place)) /* [label] After the pieces that it stands for. */
			CAS(laggard->slot->cursor, cursor, cursor_at(to, ACTIVE) | moved, seq_cst);
	}
	nu_backlog_finish(&saver);
	return place;
}

/*
 * Gets member @id to @goal if it can, and returns where it stands. A reader of our own batch that
 * is already owed its limit is left alone, and @refuses: slow readers should slow their publisher
 * down, and not each be given a copy of everything.
 */
static uint64_t clear_away(struct nudge_member *me, nudge_id id, uint64_t goal, uint64_t head,
                           bool *refuses)
{
	struct nudge_bus *bus = me->bus;
	uint32_t index = id_index(id);
	struct slot *slot = &bus->slots[index];
	uint64_t place = place_of(bus, LOAD(slot->cursor, seq_cst)); /* [park] [behind] */

	if (place >= goal)
		return place;
	struct laggard laggard = {
		.bus = bus,
		.slot = slot,
		.index = index,
		.lossless = !(LOAD(slot->flags, relaxed) & NUDGE_MEMBER_DROP), /* [slot] */
		.regions = nu_filter_regions(bus, index),
	};

	if (laggard.lossless && !audience_is_everyone(&me->audience) &&
	    audience_has(&me->audience, index) && owed_too_much(&laggard, place, head)) {
		mark_behind(&laggard, place, head);
		*refuses = slot_is_behind(slot);
	}
	if (!*refuses) {
		uint64_t before = place;

		place = move(me, &laggard, goal);
		FENCE(seq_cst);
		/* [behind] Another publisher may be stuck for want of the block that we had. */
		if (place > before && LOAD(bus->header->stuck_at, seq_cst) > before)
			nu_post_to(bus, BITMAP_ROOM, NUDGE_ROOM);
		if (laggard.lossless && owed_too_much(&laggard, head, head))
			mark_behind(&laggard, min64(place, head), head);
	}
	/* Its publisher may have died between unparking it and waking it. */
	wake(bus, id);
	return place;
}

int nu_reclaim(struct nudge_member *me, uint64_t need)
{
	struct nudge_bus *bus = me->bus;

	nu_log_help(bus);
	/* Head before the slots: whoever joins or unparks after this starts at or above it. */
	uint64_t tail = log_tail(bus), head = log_head(bus), least = head;

	if (tail >= need)
		return 0;
	if (need > head || head > MAX_POSITION ||
	    (head - tail > bus->log.size && log_tail(bus) == tail))
		return -EBADMSG;
	/* A quarter at a time, so that the scan of the slots is shared by many publishes. */
	uint64_t goal = max64(need, tail + (head - tail) / 4);
	uint64_t stuck_at = LOAD(bus->header->stuck_at, seq_cst); /* [behind] */

	for (uint32_t i = 0, n = slots_used(bus); i < n; i++) {
		nudge_id id = occupant(bus, i);
		bool refuses = false;
		uint64_t place = id ? clear_away(me, id, goal, head, &refuses) : NOWHERE;

		if (refuses || place < goal) {
			me->writer.held_by = id;
			goal = place;
		}
		if (refuses)
			return -EAGAIN;
		least = min64(least, place);
	}
	raise_to(&bus->header->tail, least); /* [recycle] */
	if (least >= need)
		return 0;
	/* Refuse only if the mark stood throughout, or the reader could have passed it unawares. */
	if (stuck_at <= least) {
		raise_to(&bus->header->stuck_at, least + 1); /* [behind] */
		return 0;
	}
	me->writer.stuck = true;
	return -EAGAIN;
}
