/* reader.c: moving one's own cursor: through the backlog, along the log, and into parking. */
#include "channel/read/reader.h"

#include "channel/behind.h"
#include "channel/scan.h"
#include "reason/waiters.h"

/* A step's result beside those of enum fetched: the cursor has changed, so look at it again. */
#define AGAIN (FETCHED_GAP + 1)

int nu_reader_open(struct reader *reader, const struct seat *seat)
{
	int error = nu_inbox_open(&reader->inbox, seat->bus);

	reader->seat = seat;
	return error ? error : nu_catch_up_open(&reader->catch_up);
}

void nu_reader_close(struct reader *reader)
{
	nu_subscriptions_free(&reader->subscriptions);
	nu_inbox_close(&reader->inbox);
	nu_catch_up_close(&reader->catch_up);
}

static inline void set_idle(struct reader *reader, bool idle)
{
	const struct seat *seat = reader->seat;

	if (reader->idle != idle)
		bitmap_assign(seat->bus->bitmaps[BITMAP_IDLE], seat->index, idle); /* [park] */
	reader->idle = idle;
}

void nu_reader_start(struct reader *reader)
{
	const struct seat *seat = reader->seat;

	nu_subscriptions_start(&reader->subscriptions, seat);
	reader->done = log_end(seat->bus);
	STORE(seat->slot->cursor, cursor_make(reader->done, PARKED), seq_cst); /* [slot] */
	counters_clear_publish_woke(seat); /* a note of one was for the slot's last owner */
	set_idle(reader, true);
}

/*
 * Returns false if a publisher has unparked the cursor, or dropped batches, since we read it as
 * @from. Backlog blocks below @to may be reused at once, so all copying comes first.
 */
static bool move_cursor(struct reader *reader, uint64_t from, uint64_t to)
{
	const struct seat *seat = reader->seat;

	if (!CAS(seat->slot->cursor, from, to, seq_cst)) /* [park] [behind] */
		return false;
	reader->done = cursor_position(to);
	if (unlikely(behind_pass_mark(seat->slot, to)))
		nu_waiters_post(seat->bus, NUDGE_ROOM);
	return true;
}

/* Parks at the log's end, @position. If either move fails, the cursor has been made ACTIVE. */
static void park(struct reader *reader, uint64_t cursor, uint64_t position)
{
	uint64_t parking = cursor_make(position, PARKING);

	set_idle(reader, true);
	if (!move_cursor(reader, cursor, parking))
		return;
	/* A batch that came before PARKING could be seen has unparked nobody, so look once more. */
	bool is_still_end = !log_is_filled(reader->seat->bus, position);

	move_cursor(reader, parking, cursor_make(position, is_still_end ? PARKED : ACTIVE));
}

void nu_reader_park_if_deferred(struct reader *reader)
{
	uint64_t cursor = LOAD(reader->deferred, relaxed);

	STORE(reader->deferred, 0, relaxed);
	if (cursor)
		park(reader, cursor, cursor_position(cursor));
}

/* Clears the cursor's `dropped`, which cursor_make() leaves unset, and reports the @gap. */
static int take_gap(struct reader *reader, uint64_t cursor, uint64_t *gap)
{
	*gap = cursor_position(cursor) - 1;
	if (!move_cursor(reader, cursor, cursor_make(cursor_position(cursor), ACTIVE)))
		return AGAIN;
	return FETCHED_GAP;
}

/* Keeps what has been copied to the inbox, from @cursor up to @end, unless it has been dropped. */
static int keep_copies(struct reader *reader, uint64_t cursor, uint64_t end)
{
	if (!move_cursor(reader, cursor, cursor_make(end, ACTIVE)))
		return AGAIN;
	return reader->inbox.filled ? FETCHED_RECORDS : AGAIN;
}

static int read_backlog(struct reader *reader, uint64_t cursor, uint64_t tail)
{
	uint64_t position = cursor_position(cursor);
	uint64_t end =
		nu_catch_up_read(&reader->catch_up, reader->seat, &reader->inbox, position, tail);

	return end == position ? AGAIN : keep_copies(reader, cursor, end);
}

/* For a small record a call would cost more than the copy, so the compiler gets constant sizes. */
static void copy_record(char *to, const struct record *record, size_t size)
{
	const char *from = (const char *)record;

	RACY_BEGIN();
	if (size > 4 * LINE) {
		memcpy(to, from, size);
	} else {
		memcpy(to, from, LINE);
#pragma GCC unroll 3
		for (size_t at = LINE; at < 4 * LINE; at += LINE) {
			if (at >= size)
				break;
			memcpy(to + at, from + at, LINE);
		}
	}
	RACY_END();
}

/*
 * Fills the inbox with what may be for us from @position on, and returns where that stopped. That
 * is at the lap's end at the latest.
 */
static NOINLINE uint64_t copy_records(struct reader *reader, uint64_t position)
{
	/* Local copies stay in registers: the compiler knows that memcpy() cannot change them. */
	const struct log log = reader->seat->bus->log;
	const uint64_t *regions = reader->subscriptions.regions.bits;
	struct inbox inbox = {.bytes = reader->inbox.bytes};
	shared64 *next = log_entry_at(&log, position), *end = log.entries + log.size;
	uint32_t lap = log_lap(&log, position), size;

	for (; next < end; next++, position++) {
		uint64_t entry = LOAD(*next, seq_cst); /* [commit] [park] */

		if (log_entry_lap(entry) != lap)
			break;
		if (!bitset_test(regions, log_entry_region(entry)))
			continue;
		const struct record *record = log_record(&log, log_entry_line(entry), &size);

		if (!record || !inbox_has_room(&inbox))
			break;
		copy_record(inbox_space(&inbox), record, size);
		inbox_accept(&inbox, position, size);
	}
	reader->inbox.filled = inbox.filled;
	return position;
}

/* The copies count only if the log kept the records throughout. */
static int read_log(struct reader *reader, uint64_t cursor, uint64_t position)
{
	uint64_t end = copy_records(reader, position);

	if (!log_still_has(reader->seat->bus, position))
		return AGAIN;
	if (end == position) /* its entry was filled, and yet is of no use */
		return -EBADMSG;
	return keep_copies(reader, cursor, end);
}

/* Returns an enum fetched, AGAIN or -EBADMSG. */
static int fetch_step(struct reader *reader, uint64_t *gap)
{
	const struct seat *seat = reader->seat;
	uint64_t cursor = LOAD(seat->slot->cursor, seq_cst); /* [park] */

	inbox_clear(&reader->inbox);
	if (cursor_state(cursor) == PARKED)
		return FETCHED_NOTHING;
	if (reader->idle) {
		set_idle(reader, false);
		reader->was_woken |= counters_clear_publish_woke(seat);
	}
	if (unlikely(cursor_has_dropped(cursor)))
		return take_gap(reader, cursor, gap);
	uint64_t position = cursor_position(cursor), tail = log_tail(seat->bus);

	if (position > MAX_POSITION || tail > MAX_POSITION)
		return -EBADMSG;
	if (unlikely(position < tail))
		return read_backlog(reader, cursor, tail);
	if (log_is_filled(seat->bus, position))
		return read_log(reader, cursor, position);
	if (reader->may_defer && cursor == cursor_make(position, ACTIVE)) {
		STORE(reader->deferred, cursor, relaxed);
		return FETCHED_NOTHING;
	}
	park(reader, cursor, position);
	return AGAIN;
}

int nu_reader_fetch(struct reader *reader, uint64_t *gap)
{
	int result;

	assert(reader->inbox.next == reader->inbox.filled);
	STORE(reader->deferred, 0, relaxed);
	do
		result = fetch_step(reader, gap);
	while (result == AGAIN);
	if (result != FETCHED_RECORDS)
		inbox_clear(&reader->inbox);
	return result;
}

/* Whether the log may have something for the member, at a position from @from up to @limit. */
static bool log_may_have(const struct seat *seat, uint64_t from, uint64_t limit)
{
	struct single_scan single;

	nu_scan_begin_single(&single, seat->bus, seat->index, from, limit);
	return from < limit && (nu_scan_next(&single.scan) || !log_still_has(seat->bus, from));
}

/* It fetches nothing, since the host may still be using its last message. */
bool nu_reader_has_read(const struct reader *reader, uint64_t position)
{
	const struct seat *seat = reader->seat;

	if (!reader_has_messages(reader))
		return true;
	uint64_t cursor = LOAD(seat->slot->cursor, seq_cst), tail = log_tail(seat->bus);
	uint64_t from = cursor_position(cursor);

	if ((cursor_has_dropped(cursor) && reader->done < position) ||
	    nu_inbox_may_have(&reader->inbox, seat, position) ||
	    nu_catch_up_may_have(seat, from, min64(tail, position)) ||
	    log_may_have(seat, max64(from, tail), position))
		return false;
	/* Blocks that a drop has let go of meanwhile would have hidden their batches from us. */
	return LOAD(seat->slot->cursor, seq_cst) == cursor; /* [behind] */
}
