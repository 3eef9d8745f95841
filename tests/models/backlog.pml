/*
 * backlog.pml: saving batches for several readers at once, and reading them back
 * (lib/channel/backlog.h, write/saver.c, write/spare.c, read/catch_up.c).
 *
 * The log is full from the start. Savers move its batches to the backlog and raise tail, while two
 * readers take what they want from whichever has it. Each reader must get its batches whole, once
 * and in order. And unless a saver dies, the backlog ends with no batch in it twice.
 *
 * A record is one byte, and is garbage once tail has passed it. A block holds two pieces. The
 * second reader takes each batch in one step. log.pml has parking, limits, and waiting for room.
 *
 * Sizes:
 *   BATCHES, BLOCKS, SAVERS
 *   WANTS      two bits for each batch, lowest first, that say which readers want it
 * Variants:
 *   KILL       the first saver is killed at any step, and its lock is taken over
 *   DROP       the first reader's cursor is moved to the log's end at any step
 * Seeded bugs: every other name that an #ifdef tests.
 */
#ifndef BATCHES
#define BATCHES 2
#endif
#ifndef BLOCKS
#define BLOCKS 2
#endif
#ifndef SAVERS
#define SAVERS 2
#endif
#ifndef WANTS
#define WANTS 55
#endif

#define WANTED_BY(position) (WANTS >> 2 * (position) & 3)
#define GARBAGE 9
#define RECORD(position) (tail > (position) -> GARBAGE : (position) + 1)
#define NONE 9

byte tail, cursor[2];
#define UNREAD(position) ((cursor[0] <= (position)) | (cursor[1] <= (position)) << 1)

/* The labels, and the pieces. */
byte locked_by[BLOCKS], end[BLOCKS], version[BLOCKS], used[BLOCKS], readers[BLOCKS];
byte piece_position[2 * BLOCKS], piece_readers[2 * BLOCKS], piece_record[2 * BLOCKS];
#define NEEDS(reader, block) (readers[block] >> (reader) & 1 && cursor[reader] < end[block])
#ifdef SPENT_BY_FIRST_READER
#define SPENT(block) (!used[block] || !NEEDS(0, block))
#else
#define SPENT(block) (!used[block] || !(NEEDS(0, block) || NEEDS(1, block)))
#endif

/* For the proof alone. */
byte next, finished;
bool doomed;

/* Locks the first block that is spent, or that has room after its last piece. */
inline lock_block() {
	atomic {
		block = 0;
		do
		:: block == BLOCKS -> block = NONE; break
		:: else ->
			if
			:: !locked_by[block] && (SPENT(block) || used[block] == 1 && end[block] <= at) ->
				locked_by[block] = me; break
			:: else -> block++
			fi
		od
	}
	if
	:: block == NONE
	:: atomic { block != NONE && SPENT(block) -> version[block]++; used[block] = 0 }
		atomic { readers[block] = 0; end[block] = 0 }
	:: block != NONE && used[block] == 1 && end[block] <= at
	:: else -> atomic { locked_by[block] = 0; block = NONE }
	fi
}

inline save() {
	atomic {
		piece_position[2 * block + used[block]] = at;
		piece_readers[2 * block + used[block]] = audience;
		piece_record[2 * block + used[block]] = RECORD(at)
	}
	if
#ifndef SHOW_WITHOUT_TAIL_TEST
	:: tail > at
	:: tail <= at ->
#else
	:: true ->
#endif
#ifdef TAIL_BEFORE_SHOWING
		atomic { won = tail == at; tail = tail + won }
#endif
		atomic { readers[block] = readers[block] | audience; end[block] = at + 1 }
		used[block]++;
#ifndef TAIL_BEFORE_SHOWING
		atomic { won = tail == at; tail = tail + won }
#endif
		if
#ifndef LOSER_KEEPS_ITS_COPY
		:: atomic {
			!won -> used[block]--;
#ifndef TAKE_BACK_IN_SAME_VERSION
			version[block]++
#endif
		   }
#endif
		:: else
		fi
	fi;
	atomic { locked_by[block] = 0; block = NONE; won = false }
}

proctype saver(byte me) {
	byte at, audience, block = NONE;
	bool won;

	{
		do
		:: atomic { tail < BATCHES -> at = tail }
		   audience = WANTED_BY(at) & UNREAD(at);
		   if
		   :: atomic { !audience -> tail = tail + (tail == at) }
		   :: else -> lock_block(); if :: block != NONE -> save() :: else fi
		   fi;
		   atomic { at = 0; audience = 0 }
		:: tail == BATCHES -> break
		od
#ifdef KILL
	} unless {
		atomic {
			doomed && me == 1 ->
			if :: block != NONE && locked_by[block] == me -> locked_by[block] = 0 :: else fi;
			at = 0; audience = 0; block = 0; won = false
		}
#endif
	}
	finished++
}

/* Finds in `at` the earliest piece for this reader from `from` up to `at`, or sets `torn`. */
inline search() {
	do
	:: atomic {
		block < BLOCKS && readers[block] & 1 && end[block] > from ->
		seen = version[block]; count = used[block]
	   }
	   atomic {
		for (i : 2 * block .. 2 * block + count - 1) {
			if
			:: piece_readers[i] & 1 && from <= piece_position[i] &&
			   piece_position[i] < at ->
				at = piece_position[i]; found = i; found_in = seen
			:: else
			fi
		}
		i = 0; count = 0
	   }
	   atomic { torn = torn || version[block] != seen; seen = 0; block++ }
	:: atomic { block < BLOCKS && !(readers[block] & 1 && end[block] > from) -> block++ }
	:: atomic { block == BLOCKS -> block = 0; break }
	od
}

/* The test of it all: the cursor has just gone to `at`, past `copy` if that is not 0. */
inline deliver() {
	for (i : next .. at - 1) {
		assert(!(WANTED_BY(i) & 1) || i == at - 1 && copy)
	}
	assert(!copy || copy == at);
	next = at
}

proctype reader() {
	byte from, at, copy, block, seen, count, i, found = NONE, found_in;
	bool torn;

	do
	:: atomic { cursor[0] < BATCHES -> from = cursor[0] }
	   if
	   :: from >= tail ->
		copy = RECORD(from);
		atomic { torn = tail > from; at = from + 1 }
	   :: atomic { from < tail -> at = tail }
		search();
		if
		:: atomic { found != NONE -> copy = piece_record[found]; at++ }
#ifndef COPY_NOT_CHECKED
			torn = torn || version[found / 2] != found_in
#endif
		:: else
		fi
	   fi;
	   atomic {
		if :: !torn && cursor[0] == from -> cursor[0] = at; deliver() :: else fi;
		from = 0; at = 0; copy = 0; i = 0; found = NONE; found_in = 0; torn = false
	   }
	:: cursor[0] == BATCHES -> break
	od
}

proctype second_reader() {
	byte i;
	bool found;

	do
	:: atomic {
		cursor[1] < BATCHES ->
		for (i : 0 .. 2 * BLOCKS - 1) {
			found = found || i % 2 < used[i / 2] && piece_position[i] == cursor[1] &&
			        piece_readers[i] & readers[i / 2] & 2
		}
		assert(found || cursor[1] >= tail || !(WANTED_BY(cursor[1]) & 2));
		cursor[1]++; i = 0; found = false
	   }
	:: cursor[1] == BATCHES -> break
	od
}

init {
	byte i, stored;

	atomic {
		for (i : 1 .. SAVERS) { run saver(i) }
		run reader();
		run second_reader()
	}
#ifdef KILL
	doomed = true;
#endif
#ifdef DROP
	cursor[0] = BATCHES;
#endif
#ifndef KILL
	atomic {
		finished == SAVERS ->
		for (i : 0 .. 2 * BLOCKS - 1) {
			if
			:: i % 2 < used[i / 2] ->
				assert(!(stored >> piece_position[i] & 1));
				stored = stored | 1 << piece_position[i]
			:: else
			fi
		}
	}
#endif
}
