/*
 * log.pml: channels, from publish to receive (lib/channel/). The steps are in log_*.pml, under
 * the names of the functions that they stand for.
 *
 * Two publishers use two channels, of which one subscriber hears the first. It must get what it
 * is owed whole, once and in order, and never sleep while owed a batch whose publish has returned.
 * That is tested in every state, so anybody may halt at any step or resume late. And when nobody
 * can move any more, every publish has returned: so none waits for room in vain.
 *
 * A record is one byte and fills a block. The latch is the flag `asleep`: see latch.pml. Saving a
 * batch is one step: see backlog.pml. A reader that defers its parking is one that is slow to park.
 *
 * Sizes:
 *   RING, BLOCKS, BACKLOG_BLOCKS, CHANNELS
 *   FIRST, SECOND  the number of batches by each publisher
 *   LIMIT          unread batches at which the subscriber is behind
 * Variants:
 *   DROP       the subscriber takes gaps
 *   PREPARE    the first publisher prepares and commits
 *   SUBSCRIBE  the subscriber adds the second channel at any time
 *   KILL       the first publisher is killed at any step, and reaped
 *   REUSE      the subscriber is killed at any step, and another joins in its slot
 * Seeded bugs: every other name that an #ifdef tests.
 */
#ifndef RING
#define RING 1
#endif
#ifndef BLOCKS
#define BLOCKS 2
#endif
#ifndef BACKLOG_BLOCKS
#define BACKLOG_BLOCKS 2
#endif
#ifndef FIRST
#define FIRST 1
#endif
#ifndef SECOND
#define SECOND 1
#endif
#ifndef CHANNELS
#define CHANNELS 2
#endif
#ifndef LIMIT
#define LIMIT 9
#endif

#define NOWHERE 99
#define MIN(a, b) ((a) < (b) -> (a) : (b))
#define MAX(a, b) ((a) > (b) -> (a) : (b))

/* The log. An entry holds the position at which it can next be filled. */
byte head, tail;
byte entry[RING], entry_block[RING];
#define EMPTY(position) (entry[(position) % RING] == (position))
#define HOLDS(position) (entry[(position) % RING] == (position) + RING)
#define BLOCK_AT(position) entry_block[(position) % RING]

/* Its blocks. */
byte block_owner[BLOCKS], block_end[BLOCKS], record[BLOCKS];
#define CHANNEL(batch) ((batch) % 2)

/* The backlog: what was saved at each position. A batch fills a block until it is read. */
byte saved[FIRST + SECOND];

/* The subscriber's slot. */
#define PARKED 0
#define PARKING 1
#define ACTIVE 2
#define DROPPED 4
#define CURSOR(position, state) ((position) * 8 + (state))
#define POSITION(cursor) ((cursor) / 8)
#define STATE(cursor) ((cursor) % 4)
byte cursor, behind_until;
bool live = true, idle = true, asleep = true;
byte filter = 1, filter_version; /* a bit for each channel */
#define MATCHES(batch) (filter >> CHANNEL(batch) & 1)

/* The publishers' slots: a bit for each. */
byte room_waiters, room_pending, dead;

/* For the proof alone. `owed` and `returned` have a bit for each position. */
byte published[FIRST + SECOND], since[2], owed, returned, finished;
bool doomed;

inline post_room() {
	room_pending = room_pending | room_waiters
}

/* Two steps, but tail and head only rise: this is the end at some moment between them. */
#define LOG_END (EMPTY(head) -> head : head + 1)

#include "log_commit.pml"
#include "log_reclaim.pml"
#include "log_writer.pml"
#include "log_reader.pml"

proctype killer() {
	doomed = true
}

init {
	byte i;

	atomic {
		for (i : 0 .. RING - 1) { entry[i] = i }
		since[1] = NOWHERE;
		run subscriber();
		run publisher(1, FIRST);
		run publisher(2, SECOND)
	}
#if defined(KILL) || defined(REUSE)
	run killer();
#endif
	if
	:: atomic { asleep && (owed & returned) -> assert(false) }
	:: atomic { timeout -> assert(finished == 2 && owed == 0) }
	fi
}
