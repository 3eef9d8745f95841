/*
 * log.h: the one order of batches. It is a ring of entries, one for each position:
 *
 *	63        32 31      24 23            0
 *	|    lap    |  region  | record's line |
 *
 * The lap says which time round the ring the entry was filled, the region is that of the batch's
 * channel in the filter, and the line is its record's offset in the log's pools, in cache lines.
 *
 *	     tail                               head
 *	-------|----------------------------------|------->  positions
 *	 gone  |  filled, and readers are unparked | empty
 *
 * The log's end is the position that the next batch will get. That is head, or head + 1 while the
 * batch at head is committed and not yet announced. Three things are always true:
 * - Only the entry at head can be filled while its readers are still parked: see announce.h.
 * - A PARKED member wants nothing from its cursor's position up to head.
 * - Whatever a member still wants from below tail is in the backlog: see write/reclaim.h.
 *
 * [commit] One CAS fills an entry, after the record is written. Reading the entry acquires the
 * record.
 *
 * [recycle] A publisher reads tail, fences, and overwrites records below it. A reader copies a
 * record, fences, and reads tail: if that has not passed the record, the copy is whole.
 */
#ifndef NUDGE_CHANNEL_LOG_H
#define NUDGE_CHANNEL_LOG_H

#include "base/packed.h"
#include "bus/bus.h"
#include "bus/record.h"
#include "os/cpu.h"

FIELD(ENTRY_LINE, 0, 24);
FIELD(ENTRY_REGION, FIELD_END(ENTRY_LINE), 8);
FIELD(ENTRY_LAP, FIELD_END(ENTRY_REGION), 32);
_Static_assert(FIELD_END(ENTRY_LAP) == 64, "an entry is full");
_Static_assert(REGIONS - 1 == FIELD_MAX(ENTRY_REGION), "an entry names exactly the regions");

/* == Entries == */

static inline shared64 *log_entry_at(const struct log *log, uint64_t position)
{
	return &log->entries[position & (log->size - 1)];
}

static inline uint64_t log_entry(const struct log *log, uint64_t position)
{
	return LOAD(*log_entry_at(log, position), seq_cst); /* [commit] [park] */
}

/* Laps count from 1, so that a ring of zeros is empty. */
static inline uint32_t log_lap(const struct log *log, uint64_t position)
{
	return (uint32_t)(position >> log->shift) + 1;
}

static inline uint32_t log_entry_lap(uint64_t entry)
{
	return FIELD_GET(entry, ENTRY_LAP);
}

/* Whether @entry is the one that was committed at @position, and not one of another lap. */
static inline bool log_entry_is(const struct log *log, uint64_t entry, uint64_t position)
{
	return log_entry_lap(entry) == log_lap(log, position);
}

/* Whether @entry shows that nothing has been committed at @position yet. */
static inline bool log_entry_is_empty(const struct log *log, uint64_t entry, uint64_t position)
{
	return log_entry_lap(entry) == log_lap(log, position) - 1;
}

static inline uint8_t log_entry_region(uint64_t entry)
{
	return FIELD_GET(entry, ENTRY_REGION);
}

static inline uint32_t log_entry_line(uint64_t entry)
{
	return FIELD_GET(entry, ENTRY_LINE);
}

static inline bool log_is_filled(const struct nudge_bus *bus, uint64_t position)
{
	return !log_entry_is_empty(&bus->log, log_entry(&bus->log, position), position);
}

/* == Its two ends == */

static inline uint64_t log_head(const struct nudge_bus *bus)
{
	return LOAD(bus->header->head, seq_cst); /* [commit] */
}

static inline uint64_t log_tail(const struct nudge_bus *bus)
{
	return LOAD(bus->header->tail, seq_cst); /* [recycle] [saved] */
}

/* The position that the next batch will get. */
static inline uint64_t log_end(const struct nudge_bus *bus)
{
	uint64_t head = log_head(bus);

	return head + log_is_filled(bus, head);
}

/* Moves head past @position, unless somebody else has. */
static inline void log_advance_head(struct nudge_bus *bus, uint64_t position)
{
	CAS(bus->header->head, position, position + 1, seq_cst); /* [commit] */
}

/* Lets go of the batches below @position, which every member has read or does not want. */
static inline void log_raise_tail(struct nudge_bus *bus, uint64_t position)
{
	raise_to(&bus->header->tail, position); /* [recycle] */
}

/* Whether all that the caller has just read, of the records from @position on, is whole. */
static inline bool log_still_has(const struct nudge_bus *bus, uint64_t position)
{
	FENCE(acquire); /* [recycle] */
	return log_tail(bus) <= position;
}

/*
 * Lets go of the batches @from tail up @to a position, which the caller has looked at and saved as
 * need be. Fails if tail is no longer @from, since what the caller saw may then have been garbage.
 */
static inline bool log_move_tail(struct nudge_bus *bus, uint64_t from, uint64_t to)
{
	FENCE(acquire);                                   /* [recycle] */
	return CAS(bus->header->tail, from, to, seq_cst); /* [recycle] [saved] */
}

/* == Records == */

static inline uint32_t log_line_of(const struct log *log, const struct record *record)
{
	return (uint32_t)((size_t)((const char *)record - log->records) / LINE);
}

/* The record at @line and its @size, which are in bounds; or NULL. Its bytes may be garbage. */
static inline const struct record *log_record(const struct log *log, uint32_t line, uint32_t *size)
{
	size_t offset = (size_t)line * LINE;

	if (offset >= log->records_size)
		return NULL;
	const struct record *record = (const void *)(log->records + offset);

	RACY_BEGIN();
	*size = READ_ONCE(record->size);
	RACY_END();
	if (*size < sizeof *record || *size % 8 || *size > log->max_record ||
	    *size > log->records_size - offset)
		return NULL;
	return record;
}

/* Commits @record at @position, if the entry there is still the @empty one that the caller read. */
static inline bool log_fill(const struct log *log, uint64_t position, uint64_t empty,
                            const struct record *record, uint8_t region)
{
	uint64_t entry = FIELD_PUT(log_lap(log, position), ENTRY_LAP) |
	                 FIELD_PUT(region, ENTRY_REGION) |
	                 FIELD_PUT(log_line_of(log, record), ENTRY_LINE);

	/* [commit] [park] [filter] */
	if (!CAS(*log_entry_at(log, position), empty, entry, seq_cst))
		return false;
	/*
	 * Readers have had the coming entries in their caches since the last lap. Fetching them for
	 * writing now keeps a later CAS from stalling.
	 */
	cpu_prefetch_for_write(log_entry_at(log, position + 2 * LINE / sizeof entry));
	return true;
}

#endif
