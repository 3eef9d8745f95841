/* allowance.c: working out a member's new allowance, and dealing with one that has none left. */
#include "channel/write/allowance.h"

#include "base/bitmap.h"
#include "channel/backlog.h"
#include "channel/behind.h"
#include "channel/owed.h"
#include "latch/wake.h"
#include "os/clock.h"

/* Fractions of the limit. */
#define VOLUME_STEP 1024 /* what a publisher adds to the volume at once */
#define LEAST_RENEWAL 64 /* the least allowance after a count, so that counts stay rare */

#define REFUSED 0 /* in place of an allowance */

/* What a member may be owed just now. */
struct limit {
	uint64_t bytes;
	bool is_tight; /* the backlog is filling, so each block that it pins counts in full */
};

static struct census take_census(const struct nudge_bus *bus, uint64_t volume)
{
	struct census census = {
		.tick = clock_tick(),
		.until = volume + bus->limits.backlog_size / 32,
		.next_spare = LOAD(bus->header->next_spare, relaxed),
		.unspent = nu_backlog_count_unspent(bus),
	};

	for (uint32_t i = 0, n = bus_slots_used(bus); i < n; i++)
		census.may_grow += !slot_member(bus, i) || !behind_is_marked(&bus->slots[i]);
	return census;
}

static bool is_stale(const struct census *census, const struct nudge_bus *bus, uint64_t volume)
{
	return census->tick != clock_tick() ||
	       (volume >= census->until &&
	        census->next_spare != LOAD(bus->header->next_spare, relaxed));
}

/*
 * The limit is tight once half of the backlog is in use, unless the rest has twice the limit for
 * each member that is not behind. Those then share a quarter of the rest, since blocks that are
 * part full waste so much. So it is the channels of the stalled that are refused, while there is
 * still room for the others. What the queue holds may have to be saved too, and counts as in use.
 */
static struct limit current_limit(struct allowance *allowance, const struct nudge_bus *bus)
{
	const struct limit usual = {.bytes = bus->limits.backlog_limit};
	struct census *census = &allowance->census;
	uint32_t blocks = bus->backlog.count;
	uint32_t queued = min64(bus->small.window, blocks / 4), ample = blocks / 2 - queued;

	if (backlog_blocks(bus) <= ample)
		return usual;
	if (is_stale(census, bus, allowance->next))
		*census = take_census(bus, allowance->next);
	uint64_t left = (blocks - min64(census->unspent + queued, blocks)) * BLOCK_SIZE;
	uint64_t share = left / max64(census->may_grow, 1);

	if (census->unspent <= ample || share >= 2 * usual.bytes)
		return usual;
	return (struct limit){max64(share / 4, 1), .is_tight = true};
}

/*
 * Finds a volume, @start, from before all that slot @index has yet to read. Returns false if the
 * log no longer has the record at its cursor.
 */
static bool find_start(const struct nudge_bus *bus, uint32_t index, uint64_t volume,
                       uint64_t *start)
{
	uint64_t cursor = LOAD(bus->slots[index].cursor, seq_cst); /* [park] */
	uint64_t position = cursor_position(cursor);
	uint32_t size;

	*start = volume;
	if (cursor_state(cursor) == PARKED || !log_is_filled(bus, position))
		return true;
	const struct record *record =
		log_record(&bus->log, log_entry_line(log_entry(&bus->log, position)), &size);

	if (!record)
		return false;
	RACY_BEGIN();
	*start = min64(READ_ONCE(record->volume), volume);
	RACY_END();
	return log_still_has(bus, position);
}

/*
 * Returns the new allowance of member @id at the present @volume, or REFUSED. A mark is half way to
 * the log's end, so that the member's publishers sleep once for many batches.
 */
static uint64_t reckon(const struct audience *audience, nudge_id id, uint64_t volume,
                       struct limit limit)
{
	struct nudge_bus *bus = audience->bus;
	struct slot *slot = slot_of(bus, id);
	uint64_t start;

	while (!find_start(bus, id_index(id), volume, &start) || start + limit.bytes <= volume) {
		struct owed owed = nu_owed_count(bus, id_index(id), &audience->streak);
		uint64_t bytes = limit.is_tight ? owed.pinned : owed.bytes;

		if (bytes < limit.bytes)
			return volume + max64(limit.bytes - bytes, limit.bytes / LEAST_RENEWAL);
		bool may_drop = behind_may_drop(slot);

		if (!slot_find(bus, id)) /* it has gone, so we may have counted its successor */
			return volume + 1;
		if (may_drop) {
			if (nu_behind_drop(bus, id, owed.cursor, owed.end))
				return volume + limit.bytes;
			continue;
		}
		nu_behind_mark(bus, id_index(id),
		               owed.end - (owed.end - cursor_position(owed.cursor)) / 2);
		if (behind_is_marked(slot))
			return REFUSED;
		if (LOAD(slot->cursor, seq_cst) == owed.cursor) /* [behind] a damaged segment */
			return volume + 1;
	}
	return start + limit.bytes;
}

/*
 * A member of @audience that is behind, or 0. The bitmap is only a hint: if a bit is lost, the
 * member is counted again and marked again.
 */
static nudge_id find_behind(const struct audience *audience)
{
	struct nudge_bus *bus = audience->bus;
	shared64 *hints = bus->bitmaps[BITMAP_BEHIND];

	FOR_EACH_PART(part, audience) {
		uint32_t index;

		FOR_EACH_BIT(index, part->word * 64,
		             part->bits & LOAD(hints[part->word], relaxed)) {
			nudge_id id = slot_member(bus, index);

			if (id && behind_is_marked(&bus->slots[index]))
				return id;
			bitmap_clear(hints, index);
		}
	}
	return 0;
}

static int refuse(struct nudge_bus *bus, nudge_id id, struct refusal *refusal)
{
	wake_member(bus, id); /* its publisher may have died between unparking it and waking it */
	*refusal = (struct refusal){.held_by = id};
	return -EAGAIN;
}

/* The allowance of slot @index, which is above the present volume; or REFUSED. */
static uint64_t allowance_of(struct allowance *allowance, const struct audience *audience,
                             uint32_t index)
{
	struct nudge_bus *bus = audience->bus;
	uint64_t until = LOAD(bus->allowances[index], relaxed);

	if (likely(until > allowance->next))
		return until;
	nudge_id id = slot_member(bus, index);

	if (!id)
		return allowance->next + 1;
	until = reckon(audience, id, allowance->next, current_limit(allowance, bus));
	STORE(bus->allowances[index], until, relaxed);
	return until;
}

static void add_to_volume(struct allowance *allowance, struct nudge_bus *bus, uint32_t size)
{
	uint64_t left = allowance->end - allowance->next;

	if (size <= left)
		return;
	uint64_t more = max64(size - left, bus->limits.backlog_limit / VOLUME_STEP);

	allowance->end = FETCH_ADD(bus->header->volume, more, relaxed) + more;
	allowance->next = allowance->end - more - left;
}

/*
 * Sets the audience's `allowed_until`, and returns 0; or returns a member that has no allowance
 * left. If such a member has just gone, `allowed_until` becomes 0 and the next publish looks again.
 */
static nudge_id renew_all(struct allowance *allowance, struct audience *audience)
{
	uint64_t least = UINT64_MAX;

	FOR_EACH_PART(part, audience) {
		uint32_t index;

		FOR_EACH_BIT(index, part->word * 64, part->bits) {
			uint64_t until = allowance_of(allowance, audience, index);
			nudge_id id = until == REFUSED ? slot_member(audience->bus, index) : 0;

			if (id)
				return id;
			least = min64(least, until);
		}
	}
	audience->allowed_until = least;
	return 0;
}

int nu_allowance_renew(struct allowance *allowance, struct audience *audience, uint32_t size,
                       struct refusal *refusal)
{
	nudge_id held_by = find_behind(audience);

	/* A publisher that tries again and again must not use up the allowances of others. */
	if (held_by)
		return refuse(audience->bus, held_by, refusal);
	add_to_volume(allowance, audience->bus, size);
	if (allowance->next >= audience->allowed_until)
		held_by = renew_all(allowance, audience);
	allowance->next += size;
	return held_by ? refuse(audience->bus, held_by, refusal) : 0;
}
