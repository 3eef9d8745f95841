/* log_reader.pml: the subscriber (reader.c, backlog.c, subscriptions.c). Part of log.pml. */

/* The test of it all. */
inline deliver(position, batch) {
	if
	:: since[CHANNEL(batch)] <= position ->
		assert(batch == published[position]); /* whole */
		assert(owed >> position & 1);         /* once */
		assert(owed % (1 << position) == 0);  /* in order, and none lost */
		owed = owed & ~(1 << position)
	:: else
	fi
}

#define CROSSES(mark) (from < mark && mark <= done)

inline advance_done(position, frees_backlog) {
	atomic { from = done; done = position }
	atomic {
		if
#ifdef NO_ROOM_AT_MARK
		:: frees_backlog || CROSSES(stuck_at) -> post_room()
#else
		:: frees_backlog || CROSSES(stuck_at) || CROSSES(behind_until) -> post_room()
#endif
		:: else
		fi;
		from = 0
	}
}

inline park() {
	idle = true;
	if
#ifdef NO_PARKING_STATE
	:: atomic { cursor == seen -> cursor = CURSOR(at, PARKED) }
#else
	:: atomic { cursor == seen -> cursor = CURSOR(at, PARKING); seen = cursor }
#endif
		advance_done(at, false);
		to = CURSOR(at, (EMPTY(at) -> PARKED : ACTIVE));
		atomic { if :: cursor == seen -> cursor = to :: else fi }
	:: cursor != seen
	fi
}

/* Finds the least piece in [done, the cursor's position), a block at a time, and reads it. */
inline backlog_read() {
	at = POSITION(seen);
	do
	:: atomic {
		i < BACKLOG_BLOCKS ->
		to = 2 * i + (piece_position[2 * i] < done);
		if
		:: backlog_end[i] > done && piece_position[to] < at ->
			at = piece_position[to]; inbox[0] = piece_record[to]
		:: else
		fi;
		to = 0; i++
	   }
	:: i == BACKLOG_BLOCKS -> break
	od;
	atomic { if :: inbox[0] -> deliver(at, inbox[0]); at++ :: else fi; inbox[0] = 0; i = 0 }
}

inline catch_up() {
	if
#ifdef DROP
	:: atomic { cursor == seen -> cursor = seen - MOVED; owed = owed & ~((1 << POSITION(seen)) - 1) }
		advance_done(POSITION(seen), false)
	:: cursor != seen
#else
	:: done >= POSITION(seen) -> atomic { if :: cursor == seen -> cursor = seen - MOVED :: else fi }
	:: else -> backlog_read(); advance_done(at, true)
#endif
	fi
}

/* Copies a run of entries from `at`, and moves the cursor once. */
inline read_log() {
	do
	:: atomic { i < RING && HOLDS(at + i) -> to = BLOCK_AT(at + i) }
	   atomic { inbox[i] = record[to]; to = 0; i++ }
	:: i > 0 || !HOLDS(at) -> break
	od;
	atomic { if :: tail > at -> i = 0 :: else -> assert(i > 0) fi }
	if
	:: atomic {
		i > 0 && cursor == seen ->
		cursor = CURSOR(at + i, ACTIVE);
		for (to : 0 .. i - 1) { deliver(at + to, inbox[to]) }
		at = at + i
	   }
	   advance_done(at, false)
	:: !(i > 0 && cursor == seen)
	fi
}

inline start_subscription(channel) {
	at = head;
	atomic {
		since[channel] = (EMPTY(at) -> at : at + 1);
		for (at : since[channel] .. FIRST + SECOND - 1) {
			owed = owed | (published[at] && CHANNEL(published[at]) == channel) << at
		}
		at = 0
	}
}

inline subscribe(channel) {
#ifdef SINCE_BEFORE_FILTER
	start_subscription(channel);
#endif
	filter = filter | 1 << channel;
	filter_version++;
#ifndef SINCE_BEFORE_FILTER
	start_subscription(channel)
#endif
}

inline forget() {
	seen = 0; at = 0; to = 0; from = 0;
	for (i : 0 .. RING - 1) { inbox[i] = 0 }
	i = 0
}

inline serve() {
	do
	:: atomic { !asleep -> seen = cursor; asleep = STATE(seen) == PARKED }
	   if
	   :: STATE(seen) == PARKED
	   :: else ->
		idle = false;
		if
		:: seen & MOVED -> catch_up()
		:: else ->
			at = MAX(POSITION(seen), tail);
			if :: EMPTY(at) -> park() :: else -> read_log() fi
		fi
	   fi;
	   atomic { forget() }
#ifdef SUBSCRIBE
	:: atomic { filter == 1 -> asleep = false } subscribe(1)
#endif
	od
}

/* The slot is cleaned, and its next owner hears the second channel. */
inline rejoin() {
	atomic { filter = 0; filter_version++; idle = false }
	post_room();
	atomic { done = LOG_END; cursor = CURSOR(done, PARKED); idle = true }
	live = true;
	subscribe(1)
}

proctype subscriber() {
	byte seen, at, to, from, i, inbox[RING];

#ifdef REUSE
	{ serve() } unless {
		atomic { doomed -> live = false; asleep = false; owed = 0; since[0] = NOWHERE; forget() }
	}
	rejoin();
#endif
	serve()
}
