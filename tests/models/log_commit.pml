/* log_commit.pml: committing and announcing (log.c, audience.c). Part of log.pml. */

inline activate(position) {
	if
	:: STATE(cursor) == PARKED && POSITION(cursor) <= position -> cursor = CURSOR(position, ACTIVE)
	:: STATE(cursor) == PARKING && POSITION(cursor) <= position ->
		cursor = CURSOR(POSITION(cursor), ACTIVE)
	:: else
	fi
}

/* A CAS that is retried until it applies is one step. */
inline unpark(position) {
#ifdef UNPARK_TRIES_ONCE
	seen = cursor;
	atomic { if :: seen == cursor -> activate(position) :: else fi; seen = 0 }
#else
	atomic { activate(position) }
#endif
}

inline log_advance(position) {
	if :: head == position -> head++ :: else fi
}

/* The record at `at`, in `block`, may have been recycled by now. */
inline announce_for_another() {
	atomic { copy = record[block]; block = 0 }
	atomic { hit = MATCHES(copy); copy = 0 }
	if :: hit && idle -> unpark(at) :: else fi;
	atomic { log_advance(at); at = 0; hit = false }
}

inline log_help() {
	at = head;
	if
	:: atomic { HOLDS(at) -> block = BLOCK_AT(at) } announce_for_another()
	:: atomic { !HOLDS(at) -> at = 0 }
	fi
}

/* Leaves the position in `at`, or sets `no_entry`. */
inline log_commit(capacity) {
	do
	:: at = head;
	   if
	   :: atomic { HOLDS(at) -> block = BLOCK_AT(at) } announce_for_another()
	   :: atomic { !HOLDS(at) && !EMPTY(at) -> assert(head != at); at = 0 }
	   :: EMPTY(at) ->
		if
		:: atomic { at >= tail + capacity -> no_entry = true; at = 0; break }
		:: at < tail + capacity ->
			atomic {
				if
				:: EMPTY(at) ->
					entry[at % RING] = at + RING;
					BLOCK_AT(at) = mine;
					published[at] = batch;
					owed = owed | (since[CHANNEL(batch)] <= at) << at;
					break
				:: else -> at = 0
				fi
			}
		fi
	   fi
	od
}

inline audience_refresh() {
	if
	:: atomic { version != filter_version -> version = filter_version }
	   audience = MATCHES(batch)
	:: version == filter_version
	fi
}

inline audience_tell() {
	if :: atomic { audience && idle -> hit = true } unpark(at) :: !(audience && idle) fi;
	atomic { log_advance(at) }
	if
	:: hit && idle ->
		if :: STATE(cursor) == ACTIVE -> asleep = false :: else fi
	:: else
	fi
}
