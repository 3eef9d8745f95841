/*
 * reader.h: a member as a reader of the log. It moves its own cursor, and fills its inbox.
 *
 * NUDGE_CHANNEL is not stored anywhere. It is worked out from the cursor, so it cannot be lost or
 * taken too early: it is raised while the cursor is not PARKED. The cursor stays ACTIVE until the
 * inbox is empty too.
 *
 * A member that is going to spin may defer its parking. It then watches the log's next entry
 * itself, and costs its publishers nothing. NUDGE_CHANNEL is not raised until that entry is filled,
 * and the member must park before it sleeps.
 *
 * The orderings are explained in cursor.h for [park], log.h for [recycle], backlog.h for [saved].
 */
#ifndef NUDGE_CHANNEL_READ_READER_H
#define NUDGE_CHANNEL_READ_READER_H

#include "bus/counters.h"
#include "channel/cursor.h"
#include "channel/log.h"
#include "channel/read/catch_up.h"

/* Only the member's thread writes this. A signal handler on that thread may read `deferred`. */
struct reader {
	const struct seat *seat;
	struct inbox inbox;
	uint64_t done;     /* the position to which the member itself last moved its cursor */
	shared64 deferred; /* our cursor at the log's end while parking is deferred, else 0 */
	bool may_defer;
	bool idle;      /* what our bit in BITMAP_IDLE says */
	bool was_woken; /* by a publisher, and that wake-up has not been counted yet */
	struct subscriptions subscriptions;
	struct catch_up catch_up;
};

enum fetched {
	FETCHED_NOTHING,
	FETCHED_RECORDS,
	FETCHED_GAP /* batches were dropped, as the member chose */
};

/*
 * Allocates, for a @seat that need not have its slot yet. Close it even after a failure. A child
 * may close its copy.
 */
int nu_reader_open(struct reader *reader, const struct seat *seat);
void nu_reader_close(struct reader *reader);

/* Parks the cursor of a slot that has just been claimed, at the log's end. */
void nu_reader_start(struct reader *reader);

/*
 * Refills the inbox, whose records must all have been handed out. Returns an enum fetched, or
 * -EBADMSG. With FETCHED_GAP, @gap is the position of that gap.
 */
int nu_reader_fetch(struct reader *reader, uint64_t *gap);

/* Says whether the next fetch that finds the log's end may defer its parking. */
static inline void reader_set_may_defer(struct reader *reader, bool may)
{
	reader->may_defer = may;
}

/* Parks if that was deferred, so that publishers will wake the member. */
void nu_reader_park_if_deferred(struct reader *reader);

/* Whether NUDGE_CHANNEL is raised, though the messages may prove unwanted. Async-signal-safe. */
static inline bool reader_has_messages(const struct reader *reader)
{
	uint64_t cursor = LOAD(reader->seat->slot->cursor, seq_cst); /* [sleep] */

	if (cursor_state(cursor) == PARKED)
		return false;
	return cursor != LOAD(reader->deferred, relaxed) ||
	       log_is_filled(reader->seat->bus, cursor_position(cursor));
}

/* The position below which the member has copied all that it wants. */
static inline uint64_t reader_done(const struct reader *reader)
{
	return reader->done;
}

/* Whether every message for the member below @position has been handed out. In doubt it says no. */
bool nu_reader_has_read(const struct reader *reader, uint64_t position);

/* Counts a publisher's wake-up, if there was one: as necessary if the member @found something. */
static inline void reader_count_wake_up(struct reader *reader, bool found)
{
	if (!reader->was_woken)
		return;
	reader->was_woken = false;
	counters_add(reader->seat, found ? COUNT_NECESSARY : COUNT_UNNECESSARY, 1);
	counters_add(reader->seat, COUNT_UNCERTAIN, !found);
}

#endif
