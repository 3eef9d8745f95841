/* reader.c: moving one's own cursor: through the backlog, along the log, and into parking. */
#include "channel/read/reader.h"

#include "channel/behind.h"
#include "channel/filter.h"
#include "channel/read/catch_up.h"
#include "reason/waiters.h"

/* A step's result beside those of enum fetched: the cursor has changed, so look at it again. */
#define AGAIN (FETCHED_GAP + 1)

int nu_reader_open(struct reader *reader, const struct seat *seat)
{
	reader->seat = seat;
	return nu_inbox_open(&reader->inbox, seat->bus);
}

void nu_reader_close(struct reader *reader)
{
	nu_subscriptions_free(&reader->subscriptions);
	nu_inbox_close(&reader->inbox);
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
	uint64_t end = log_end(seat->bus);

	STORE(seat->slot->done, end, seq_cst);                        /* [slot] */
	STORE(seat->slot->cursor, cursor_make(end, PARKED), seq_cst); /* [slot] */
	counters_clear_publish_woke(seat); /* any that there is was for the slot's last owner */
	set_idle(reader, true);
}

/* It fails if a publisher has unparked or moved the cursor since we read it as @from. */
static bool move_cursor(const struct reader *reader, uint64_t from, uint64_t to)
{
	return CAS(reader->seat->slot->cursor, from, to, seq_cst); /* [park] [label] */
}

/* This comes only after the cursor has moved: backlog blocks below `done` may be reused at once. */
static void advance_done(const struct reader *reader, uint64_t to, bool frees_backlog)
{
	const struct seat *seat = reader->seat;
	uint64_t from = reader_done(reader);

	STORE(seat->slot->done, to, seq_cst); /* [behind] [waiters] */
	if (frees_backlog || behind_passes_mark(seat->bus, seat->slot, from, to))
		nu_waiters_post(seat->bus, NUDGE_ROOM);
}

/* Parks at the log's end, @position. If either move fails, the cursor has been made ACTIVE. */
static void park(struct reader *reader, uint64_t cursor, uint64_t position)
{
	uint64_t parking = cursor_make(position, PARKING);

	set_idle(reader, true);
	if (!move_cursor(reader, cursor, parking))
		return;
	if (reader_done(reader) != position)
		advance_done(reader, position, false);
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

/* A publisher has moved the cursor past batches that were for us, and has saved or dropped them. */
static int read_what_was_passed(struct reader *reader, uint64_t cursor, uint64_t *gap)
{
	uint64_t done = reader_done(reader), position = cursor_position(cursor);

	if (reader->seat->flags & NUDGE_MEMBER_DROP) {
		if (!move_cursor(reader, cursor, cursor_with_moved(cursor, false)))
			return AGAIN;
		advance_done(reader, position, false);
		*gap = position - 1;
		return FETCHED_GAP;
	}
	if (done >= position) {
		move_cursor(reader, cursor, cursor_with_moved(cursor, false));
		return AGAIN;
	}
	advance_done(reader, nu_catch_up_read(reader->seat, &reader->inbox, done, position), true);
	return reader->inbox.filled ? FETCHED_RECORDS : AGAIN;
}

static void copy_record(char *to, const struct record *record, uint32_t size)
{
	RACY_BEGIN();
	if (size > 4 * LINE)
		memcpy(to, record, size);
	else /* a call would cost more than the copy, so the compiler is given a constant size */
		for (uint32_t at = 0; at < size; at += LINE)
			memcpy(to + at, (const char *)record + at, LINE);
	RACY_END();
}

/* Fills the inbox with what may be for us from @position on, and returns where that stopped. */
static uint64_t copy_records(struct reader *reader, uint64_t position)
{
	/* Local copies stay in registers: the compiler knows that memcpy() cannot change them. */
	const struct log log = reader->seat->bus->log;
	const struct regions regions = reader->subscriptions.regions;
	struct inbox inbox = {.bytes = reader->inbox.bytes};

	for (; inbox_has_room(&inbox); position++) {
		uint64_t entry = log_entry(&log, position);
		uint32_t size;

		if (!log_entry_is(&log, entry, position))
			break;
		if (!bitset_test(regions.bits, log_entry_region(entry)))
			continue;
		const struct record *record = log_record(&log, log_entry_line(entry), &size);

		if (!record)
			break;
		copy_record(inbox_space(&inbox), record, size);
		inbox_accept(&inbox, position, size);
	}
	reader->inbox.filled = inbox.filled;
	return position;
}

/* The copies count only if the log kept the records throughout, and nobody moved our cursor. */
static int read_log(struct reader *reader, uint64_t cursor, uint64_t position)
{
	uint64_t end = copy_records(reader, position);

	if (!log_still_has(reader->seat->bus, position))
		return AGAIN;
	if (end == position) /* its entry was filled, and yet is of no use */
		return -EBADMSG;
	if (!move_cursor(reader, cursor, cursor_make(end, ACTIVE)))
		return AGAIN;
	advance_done(reader, end, false);
	return reader->inbox.filled ? FETCHED_RECORDS : AGAIN;
}

static int fetch_step(struct reader *reader, uint64_t *gap)
{
	const struct seat *seat = reader->seat;
	uint64_t cursor = LOAD(seat->slot->cursor, seq_cst); /* [park] [label] */

	inbox_clear(&reader->inbox);
	if (cursor_state(cursor) == PARKED)
		return FETCHED_NOTHING;
	if (reader->idle) {
		set_idle(reader, false);
		reader->was_woken |= counters_clear_publish_woke(seat);
	}
	if (unlikely(cursor_was_moved(cursor)))
		return read_what_was_passed(reader, cursor, gap);
	/* A slow publisher can unpark a cursor below tail, but we want nothing from there. */
	uint64_t position = max64(cursor_position(cursor), log_tail(seat->bus));

	if (position > MAX_POSITION)
		return -EBADMSG;
	if (log_is_filled(seat->bus, position))
		return read_log(reader, cursor, position);
	if (reader->may_defer && cursor == cursor_make(position, ACTIVE) &&
	    reader_done(reader) == position) {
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

/* Whether the log may have something for the member @from one position up to @limit. */
static bool log_may_have(const struct seat *seat, uint64_t from, uint64_t limit)
{
	const struct nudge_bus *bus = seat->bus;

	for (uint64_t position = from; position < limit; position++) {
		uint64_t entry = log_entry(&bus->log, position);
		uint32_t size;
		const struct record *record = log_record(&bus->log, log_entry_line(entry), &size);

		if (!log_entry_is(&bus->log, entry, position) || !record ||
		    nu_filter_may_want(bus, messages_of(record, size), seat->index))
			return true;
	}
	return from < limit && !log_still_has(bus, from);
}

/* Whether something below @limit, which the @cursor was moved past, has yet to be fetched. */
static bool was_moved_past(const struct reader *reader, uint64_t cursor, uint64_t limit)
{
	uint64_t done = reader_done(reader);

	if (!cursor_was_moved(cursor))
		return false;
	if (reader->seat->flags & NUDGE_MEMBER_DROP)
		return done < limit;
	return nu_catch_up_has(reader->seat, done, min64(cursor_position(cursor), limit));
}

/* It fetches nothing, since the host may still be using its last message. */
bool nu_reader_has_read(const struct reader *reader, uint64_t position)
{
	const struct seat *seat = reader->seat;

	if (!reader_has_messages(reader))
		return true;
	/* [recycle] Tail is read first, so that the cursor accounts for everything below it. */
	uint64_t tail = log_tail(seat->bus), cursor = LOAD(seat->slot->cursor, seq_cst);

	return !was_moved_past(reader, cursor, position) &&
	       !nu_inbox_may_have(&reader->inbox, seat, position) &&
	       !log_may_have(seat, max64(cursor_position(cursor), tail), position);
}
