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

static uint32_t count_free_blocks(struct allowance *allowance, const struct nudge_bus *bus)
{
	struct census *census = &allowance->census;
	uint64_t tick = clock_tick();

	if (census->tick != tick || allowance->next >= census->until)
		*census = (struct census){
			.tick = tick,
			.until = allowance->next + bus->limits.backlog_size / 32,
			.free_blocks = bus->backlog.count - nu_backlog_count_unspent(bus),
		};
	return census->free_blocks;
}

/*
 * Once about half of the backlog is in use, the members share half of what is left. So it is the
 * channels of the stalled that are refused, while there is still room for those of the others. It
 * starts before the half, because what the queue holds by then may have to be saved too.
 */
static struct limit current_limit(struct allowance *allowance, const struct nudge_bus *bus)
{
	struct limit limit = {.bytes = bus->limits.backlog_limit};
	uint32_t blocks = bus->backlog.count;
	uint32_t ample = blocks / 2 - min64(bus->small.window, blocks / 4);
	uint32_t free_blocks =
		backlog_blocks(bus) <= ample ? blocks : count_free_blocks(allowance, bus);

	if (blocks - free_blocks <= ample)
		return limit;
	uint64_t share = (uint64_t)free_blocks * BLOCK_SIZE / 2 / max64(bus_slots_used(bus), 1);

	return (struct limit){min64(max64(share, 1), limit.bytes), .is_tight = true};
}

/* A volume from before everything that slot @index has yet to read, if that is quickly found. */
static bool find_start(const struct nudge_bus *bus, uint32_t index, uint64_t now, uint64_t *start)
{
	uint64_t cursor = LOAD(bus->slots[index].cursor, seq_cst); /* [park] */
	uint64_t position = cursor_position(cursor);
	uint32_t size;

	*start = now;
	if (cursor_state(cursor) == PARKED || !log_is_filled(bus, position))
		return true;
	const struct record *record =
		log_record(&bus->log, log_entry_line(log_entry(&bus->log, position)), &size);

	if (!record)
		return false;
	RACY_BEGIN();
	*start = min64(READ_ONCE(record->volume), now);
	RACY_END();
	return log_still_has(bus, position);
}

/*
 * Returns the new allowance of member @id at the volume @now, or REFUSED. A mark is half way to the
 * log's end, so that the member's publishers sleep once for many batches.
 */
static uint64_t reckon(struct nudge_bus *bus, nudge_id id, uint64_t now, struct limit limit)
{
	struct slot *slot = slot_of(bus, id);
	uint64_t start;

	while (!find_start(bus, id_index(id), now, &start) || start + limit.bytes <= now) {
		struct owed owed = nu_owed_count(bus, id_index(id));
		uint64_t bytes = limit.is_tight ? owed.pinned : owed.bytes;

		if (bytes < limit.bytes)
			return now + max64(limit.bytes - bytes, limit.bytes / LEAST_RENEWAL);
		if (behind_may_drop(slot) && slot_find(bus, id)) {
			if (nu_behind_drop(bus, id, owed.cursor, owed.end))
				return now + limit.bytes;
			continue;
		}
		nu_behind_mark(bus, id_index(id),
		               owed.end - (owed.end - cursor_position(owed.cursor)) / 2);
		if (behind_is_marked(slot))
			return REFUSED;
		if (LOAD(slot->cursor, seq_cst) == owed.cursor) /* [behind] a damaged segment */
			return now + 1;
	}
	return start + limit.bytes;
}

/* The bitmap is only a hint. If a bit is lost the member is counted again, and marked again. */
static bool is_behind(struct nudge_bus *bus, uint32_t index)
{
	if (!bitmap_test(bus->bitmaps[BITMAP_BEHIND], index))
		return false;
	if (behind_is_marked(&bus->slots[index]) && slot_member(bus, index))
		return true;
	bitmap_clear(bus->bitmaps[BITMAP_BEHIND], index);
	return false;
}

/* The allowance of slot @index, which is above the present volume; or REFUSED. */
static uint64_t allowance_of(struct allowance *allowance, struct nudge_bus *bus, uint32_t index)
{
	uint64_t until = LOAD(bus->allowances[index], relaxed);

	if (unlikely(is_behind(bus, index)))
		return REFUSED;
	if (likely(until > allowance->next))
		return until;
	nudge_id id = slot_member(bus, index);

	if (!id)
		return allowance->next + 1;
	until = reckon(bus, id, allowance->next, current_limit(allowance, bus));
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

int nu_allowance_renew(struct allowance *allowance, struct audience *audience, uint32_t size,
                       struct refusal *refusal)
{
	struct nudge_bus *bus = audience->bus;
	uint64_t least = UINT64_MAX;
	uint32_t index;

	add_to_volume(allowance, bus, size);
	if (allowance->next < audience->allowed_until && !audience_meets(audience, BITMAP_BEHIND))
		return 0;
	for (uint32_t i = 0; i < audience->occupied_count; i++) {
		uint32_t word = audience->occupied[i];

		FOR_EACH_BIT(index, word * 64, audience->members[word]) {
			uint64_t until = allowance_of(allowance, bus, index);
			nudge_id id = until == REFUSED ? slot_member(bus, index) : 0;

			if (id) {
				/* A publisher may have died before waking it. */
				wake_member(bus, id);
				*refusal = (struct refusal){.held_by = id};
				return -EAGAIN;
			}
			least = min64(least, until);
		}
	}
	audience->allowed_until = least;
	return 0;
}
