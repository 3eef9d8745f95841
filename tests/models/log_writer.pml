/* log_writer.pml: a publisher (blocks.c, writer.c, publish.c, reap.c). Part of log.pml. */

/* An entry is kept for each member that may have a batch prepared. */
#if defined(PREPARE) && !defined(NO_ENTRY_KEPT)
#define OPEN_CAPACITY (RING - 1)
#else
#define OPEN_CAPACITY RING
#endif

#ifdef PREPARE
#define PREPARES (me == 1)
#else
#define PREPARES false
#endif

#define UNLOCKED(block) ((block_owner[block] & ~dead) == 0)
#define NO_BLOCK BLOCKS

/* Locks a spent block as `mine`; or sets `need`, unless it lost a race. */
inline run_take() {
	atomic {
		need = NOWHERE;
		for (i : 0 .. BLOCKS - 1) {
			if
			:: UNLOCKED(i) && block_end[i] < need -> need = block_end[i]; block = i
			:: else
			fi
		}
		i = 0
	}
	if
	:: atomic { need > tail -> block = 0 }
	:: atomic { need <= tail -> need = 0 }
		atomic {
			if
			:: UNLOCKED(block) -> hit = block_owner[block] != 0; block_owner[block] = me; mine = block
			:: else
			fi;
			block = 0
		}
#ifndef DEAD_LABEL_TRUSTED
		if :: hit -> block_end[mine] = LOG_END :: else fi;
#endif
		atomic {
			if
			:: mine != NO_BLOCK && block_end[mine] > tail -> block_owner[mine] = 0; mine = NO_BLOCK
			:: else
			fi;
			hit = false
		}
	fi
}

inline run_release(end) {
	if
	:: mine != NO_BLOCK -> block_end[mine] = end; block_owner[mine] = 0; mine = NO_BLOCK
	:: else
	fi
}

inline find_entry() {
	need = tail;
	atomic { need = (LOG_END - need < OPEN_CAPACITY -> 0 : LOG_END - OPEN_CAPACITY + 1) }
}

/* Ends with the batch committed at `at`, or with `refused` set. */
inline attempt() {
	no_entry = PREPARES;
	audience_refresh();
	do
	:: refused -> break
	:: !refused && need -> reclaim()
	:: !refused && !need && no_entry ->
		find_entry();
		no_entry = need > 0
	:: !refused && !need && !no_entry && mine == NO_BLOCK ->
#if LIMIT <= FIRST + SECOND
		check_allowance();
		if :: refused -> break :: else fi;
#endif
		run_take();
		atomic { if :: mine != NO_BLOCK -> record[mine] = batch :: else fi }
	:: !refused && !need && mine != NO_BLOCK && !no_entry ->
		log_commit((PREPARES -> RING : OPEN_CAPACITY));
		assert(!(no_entry && PREPARES));
		if :: no_entry :: else -> break fi
	od
}

inline publish() {
	do
	:: attempt();
	   if :: refused :: else -> break fi;
	   atomic { run_release(0); refused = false; no_entry = false }
#ifdef NO_SECOND_TRY
	   room_waiters = room_waiters | me;
#endif
	   /* After the first refusal it asks for ROOM and tries again. After the second it waits. */
	   atomic {
		!(room_waiters & me) || room_pending & me ->
		room_pending = room_pending & ~me;
		room_waiters = room_waiters | me
	   }
	od;
#ifndef AUDIENCE_FROM_BEFORE_COMMIT
	audience_refresh();
#endif
	audience_tell();
	atomic {
		returned = returned | 1 << at;
		run_release(at + 1);
		room_waiters = room_waiters & ~me; room_pending = room_pending & ~me;
		at = 0; hit = false; audience = false; batch = 0
	}
}

/* What somebody does once this publisher is dead. Its blocks then count as unlocked. */
inline bury() {
	log_help();
	if :: STATE(cursor) == ACTIVE -> asleep = false :: else fi;
	atomic { dead = me; room_waiters = room_waiters & ~me }
	post_room()
}

proctype publisher(byte me, left) {
	byte batch, mine = NO_BLOCK, version;   /* what it publishes, where, and for whom */
	bool audience, no_entry, refused;
	byte need, limit, goal, place, seen;    /* reclaiming */
	byte at, block, copy, i;
	bool hit, asked;

	{
		do
		:: atomic {
			left > 0 ->
			select (batch : 0 .. CHANNELS - 1);
			batch = batch + 2 * (4 * me + left);
			version = NOWHERE;
			left--
		   }
		   publish()
		:: left == 0 -> break
		od
#ifdef KILL
	} unless {
		atomic {
			doomed && me == 1 ->
			left = 0; batch = 0; mine = 0; version = 0; audience = 0; no_entry = 0; refused = 0;
			need = 0; limit = 0; goal = 0; place = 0; seen = 0; asked = 0;
			at = 0; block = 0; copy = 0; i = 0; hit = 0
		}
		bury()
#endif
	}
	finished++
}
