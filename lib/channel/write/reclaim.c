/* reclaim.c: moving the cursors of the readers that hold the log. */
#include "channel/write/reclaim.h"

#include "channel/announce.h"
#include "channel/backlog.h"
#include "channel/behind.h"
#include "channel/write/saver.h"
#include "latch/wake.h"
#include "reason/waiters.h"

/* The position of a member that holds none of the log. */
#define NOWHERE UINT64_MAX

/* One reader that is in the way. */
struct laggard {
	struct nudge_bus *bus;
	struct slot *slot;
	uint32_t index;
	bool lossless; /* it did not join with NUDGE_MEMBER_DROP */
	struct regions regions;
	const struct record *record; /* the last that find_wanted() found */
	uint32_t size;
};

bool nu_reclaim_must_refuse(const struct audience *audience, struct refusal *refusal)
{
	struct nudge_bus *bus = audience->bus;
	shared64 *behind = bus->bitmaps[BITMAP_BEHIND];

	for (uint32_t i = 0; i < audience->occupied_count; i++) {
		uint32_t word = audience->occupied[i], index;
		/* Relaxed: a hint that is lost is set again when the log next fills. */
		uint64_t hinted = audience->members[word] & LOAD(behind[word], relaxed);

		FOR_EACH_BIT(index, word * 64, hinted) {
			nudge_id id = slot_member(bus, index);

			if (!id || !behind_is_marked(&bus->slots[index])) {
				bitmap_clear(behind, index);
			} else if (!audience_is_everyone(audience)) {
				/* Whoever marked it may have been stopped before waking it. */
				wake_member(bus, id);
				refusal->held_by = id;
				return true;
			}
		}
	}
	return false;
}

/* The position from which the reader of @cursor goes on, or NOWHERE. */
static uint64_t position_of(const struct nudge_bus *bus, uint64_t cursor)
{
	if (cursor_state(cursor) == PARKED)
		return NOWHERE;
	return max64(cursor_position(cursor), log_tail(bus));
}

/*
 * The first position from @from up to @to whose batch it may want, or @to. The answer is a guess
 * until log_still_has() confirms it.
 */
static uint64_t find_wanted(struct laggard *laggard, uint64_t from, uint64_t to)
{
	const struct nudge_bus *bus = laggard->bus;

	for (; from < to; from++) {
		uint64_t entry = log_entry(&bus->log, from);

		if (!log_entry_is(&bus->log, entry, from))
			break;
		if (!bitset_test(laggard->regions.bits, log_entry_region(entry)))
			continue;
		laggard->record = log_record(&bus->log, log_entry_line(entry), &laggard->size);
		if (laggard->record &&
		    nu_filter_may_want(bus, messages_of(laggard->record, laggard->size),
		                       laggard->index))
			return from;
	}
	return to;
}

/* Whether its backlog, with what the log has for it from @from up to @to, reaches the limit. */
static bool is_owed_too_much(struct laggard *laggard, uint64_t from, uint64_t to)
{
	uint64_t limit = laggard->bus->limits.backlog_limit, owed = 0;

	if (cursor_was_moved(LOAD(laggard->slot->cursor, seq_cst))) { /* [label] */
		uint64_t blocks = nu_backlog_bytes(laggard->bus, laggard->index);

		/* The last block does not count, since it may be nearly empty. */
		owed = max64(blocks, BLOCK_SIZE) - BLOCK_SIZE;
	}
	while (owed < limit && (from = find_wanted(laggard, from, to) + 1) <= to)
		owed += round_up(laggard->size, LINE);
	return owed >= limit;
}

/* The mark is half way to head, so that its publishers sleep once for many batches. */
static void mark_behind(struct laggard *laggard, uint64_t position, uint64_t head)
{
	if (!behind_is_marked(laggard->slot))
		raise_to(&laggard->slot->behind_until, head - (head - position) / 2); /* [behind] */
	bitmap_set(laggard->bus->bitmaps[BITMAP_BEHIND], laggard->index);
}

/* Moves its cursor to @goal. Returns where that stands, which is less if the backlog is full. */
static uint64_t push_cursor(const struct seat *seat, struct laggard *laggard, uint64_t goal)
{
	struct saver saver = {.seat = seat, .owed_to = laggard->index};
	uint64_t position;

	for (;;) {
		uint64_t cursor = LOAD(laggard->slot->cursor, seq_cst); /* [park] */

		position = position_of(seat->bus, cursor);
		if (position >= goal)
			break;
		uint64_t to = find_wanted(laggard, position, goal);
		bool moved = cursor_was_moved(cursor);

		if (to == goal) {
			/* It wants nothing on the way, so it need not be told. */
		} else if (!laggard->lossless) {
			to = goal;
			moved = true;
		} else if (nu_saver_save(&saver, to, laggard->record, laggard->size)) {
			to++;
			moved = true;
		} else if (log_still_has(seat->bus, position)) {
			goal = to; /* the backlog is full, so this is as far as it can go */
		} else {
			continue; /* another publisher has done the work */
		}
		uint64_t pushed = cursor_with_moved(cursor_make(to, ACTIVE), moved);

		if (log_still_has(seat->bus, position)) /* [label] After the pieces are saved. */
			CAS(laggard->slot->cursor, cursor, pushed, seq_cst);
	}
	nu_saver_finish(&saver);
	return position;
}

/*
 * Gets member @id to @goal if it can, and returns where it stands. A reader of our own batch that
 * is already owed its limit is left alone, and @refuses: slow readers should slow their publisher
 * down, and not each be given a copy of everything.
 */
static uint64_t clear_away(const struct audience *audience, nudge_id id, uint64_t goal,
                           uint64_t head, bool *refuses)
{
	struct nudge_bus *bus = audience->bus;
	struct slot *slot = slot_of(bus, id);
	uint64_t position = position_of(bus, LOAD(slot->cursor, seq_cst)); /* [park] [behind] */

	if (position >= goal)
		return position;
	struct laggard laggard = {
		.bus = bus,
		.slot = slot,
		.index = id_index(id),
		.lossless = !(LOAD(slot->flags, relaxed) & NUDGE_MEMBER_DROP), /* [slot] */
		.regions = nu_filter_regions(bus, id_index(id)),
	};

	if (laggard.lossless && !audience_is_everyone(audience) &&
	    audience_has(audience, laggard.index) && is_owed_too_much(&laggard, position, head)) {
		mark_behind(&laggard, position, head);
		*refuses = behind_is_marked(slot);
	}
	if (!*refuses) {
		uint64_t before = position;

		position = push_cursor(audience->seat, &laggard, goal);
		FENCE(seq_cst);
		/* [behind] Another publisher may be stuck for want of the block that we had. */
		if (position > before && LOAD(bus->header->stuck_at, seq_cst) > before)
			nu_waiters_post(bus, NUDGE_ROOM);
		if (laggard.lossless && is_owed_too_much(&laggard, head, head))
			mark_behind(&laggard, min64(position, head), head);
	}
	/* Its publisher may have died between unparking it and waking it. */
	wake_member(bus, id);
	return position;
}

int nu_reclaim_up_to(uint64_t need, const struct audience *audience, struct refusal *refusal)
{
	struct nudge_bus *bus = audience->bus;

	nu_announce_unfinished(bus);
	/* Head is read before the slots: whoever joins or unparks later starts at or above it. */
	uint64_t tail = log_tail(bus), head = log_head(bus), least = head;

	if (tail >= need)
		return 0;
	if (need > head || head > MAX_POSITION ||
	    (head - tail > bus->log.size && log_tail(bus) == tail))
		return -EBADMSG;
	/* A quarter of what the log holds, so that many publishes share one scan of the slots. */
	uint64_t goal = max64(need, tail + (head - tail) / 4);
	uint64_t stuck_at = LOAD(bus->header->stuck_at, seq_cst); /* [behind] */

	for (uint32_t i = 0, n = bus_slots_used(bus); i < n; i++) {
		nudge_id id = slot_member(bus, i);
		bool refuses = false;
		uint64_t position = id ? clear_away(audience, id, goal, head, &refuses) : NOWHERE;

		if (refuses || position < goal) {
			refusal->held_by = id;
			goal = position;
		}
		if (refuses)
			return -EAGAIN;
		least = min64(least, position);
	}
	log_raise_tail(bus, least);
	if (least >= need)
		return 0;
	/* Refuse only if the mark stood throughout, or the reader could have passed it unawares. */
	if (stuck_at <= least) {
		raise_to(&bus->header->stuck_at, least + 1); /* [behind] */
		return 0;
	}
	refusal->pool_ran_out = true;
	return -EAGAIN;
}
