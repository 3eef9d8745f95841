/* log_reader.pml: the subscriber (reader.c, subscriptions.c). Part of log.pml. */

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

/* Follows each move of its own cursor, which is now `to`. */
inline look_at_mark() {
	from = behind_until;
	if
#ifndef NO_ROOM_AT_MARK
	:: from && (POSITION(to) >= from || STATE(to) == PARKED) ->
		atomic { if :: behind_until == from -> behind_until = 0 :: else fi; from = 0 }
		post_room()
#endif
	:: else -> from = 0
	fi
}

inline park() {
	idle = true;
	if
#ifdef NO_PARKING_STATE
	:: atomic { cursor == seen -> cursor = CURSOR(at, PARKED) }
#else
	:: atomic { cursor == seen -> cursor = CURSOR(at, PARKING); seen = cursor }
#endif
		to = CURSOR(at, (EMPTY(at) -> PARKED : ACTIVE));
		if :: atomic { cursor == seen -> cursor = to } look_at_mark() :: cursor != seen fi
	:: cursor != seen
	fi
}

inline report_gap() {
	if
	:: atomic { cursor == seen -> cursor = seen - DROPPED; owed = owed & ~((1 << at) - 1) }
	:: cursor != seen
	fi
}

/* Reads the first batch that was saved from `at` up to tail, if there is one. */
inline catch_up() {
	atomic {
		do :: at < tail && !saved[at] -> at++ :: else -> break od;
		if :: at < tail -> inbox[0] = saved[at]; at++ :: else fi;
		to = CURSOR(at, ACTIVE)
	}
	if
	:: atomic { cursor == seen -> cursor = to; if :: inbox[0] -> deliver(at - 1, inbox[0]) :: else fi }
	   look_at_mark()
	:: cursor != seen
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
		to = cursor
	   }
	   look_at_mark()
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
		at = POSITION(seen);
		if
		:: seen & DROPPED -> report_gap()
		:: !(seen & DROPPED) && at < tail -> catch_up()
		:: else -> if :: EMPTY(at) -> park() :: else -> read_log() fi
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
	atomic { cursor = CURSOR(LOG_END, PARKED); idle = true }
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
