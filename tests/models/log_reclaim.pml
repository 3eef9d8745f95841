/*
 * log_reclaim.pml: limits, and making room in the log (allowance.c, reclaim.c, behind.c). Part of
 * log.pml.
 */

#ifdef PARKED_CAN_BE_BEHIND
#define IS_BEHIND (POSITION(cursor) < behind_until)
#else
#define IS_BEHIND (POSITION(cursor) < behind_until && STATE(cursor) != PARKED)
#endif
#define HAS_NOT_READ(position) (live && STATE(cursor) != PARKED && POSITION(cursor) <= (position))

/* Gives up what the subscriber is owed below `limit`, unless its cursor is no longer `seen`. */
inline drop() {
	atomic {
		if :: cursor == seen -> cursor = CURSOR(limit, ACTIVE) | DROPPED :: else fi;
		seen = 0; limit = 0
	}
	asleep = false
}

/* Sets `refused` if the subscriber is owed its limit. The count is checked against tail. */
inline check_allowance() {
	if
	:: !(audience && live)
	:: audience && live && IS_BEHIND -> refused = true
	:: atomic { audience && live && !IS_BEHIND -> seen = cursor }
		atomic {
			limit = LOG_END;
			for (i : POSITION(seen) .. limit - 1) {
				copy = copy + (i < tail -> saved[i] != 0 : MATCHES(record[BLOCK_AT(i)]))
			}
			hit = copy >= LIMIT && STATE(seen) != PARKED; copy = 0; i = 0
		}
		if
#ifdef DROP
		:: hit -> drop()
#else
		:: hit ->
			if
			:: IS_BEHIND
			:: else -> behind_until = limit - (limit - POSITION(seen)) / 2
			fi;
#ifdef REFUSE_WITHOUT_SECOND_LOOK
			refused = true
#else
			refused = IS_BEHIND
#endif
#endif
		:: else
		fi
	fi;
	atomic { if :: refused -> asleep = false :: else fi; hit = false; seen = 0; limit = 0 }
}

/* Sets `hit` if the batch at `place` is dealt with: saved, by us or by another. */
inline save() {
	atomic {
		for (i : 0 .. place - 1) { copy = copy + (saved[i] && HAS_NOT_READ(i)) }
		hit = tail != place || copy < BACKLOG_BLOCKS;
		if :: hit && tail == place -> saved[place] = record[BLOCK_AT(place)]; tail++ :: else fi;
		copy = 0; i = 0
	}
}

inline ask_for_room() {
	seen = cursor;
#ifdef DROP
	limit = LOG_END;
	if :: STATE(seen) != PARKED && POSITION(seen) <= place -> drop() :: else fi
#else
	behind_until = POSITION(seen) + 1
#endif
}

/* Raises tail from `place` towards `goal`, a batch at a time, until somebody else moves it. */
inline save_up_to() {
	do
	:: place >= goal || tail != place -> break
	:: place < goal && tail == place ->
		hit = MATCHES(record[BLOCK_AT(place)]) && HAS_NOT_READ(place);
		if
		:: atomic { !hit -> if :: tail == place -> tail++; place++ :: else fi }
		:: hit ->
			save();
			if
			:: atomic { hit -> place++; asked = false } post_room()
			:: !hit && place >= need -> break
			:: !hit && place < need && !asked ->
				ask_for_room();
#ifdef NO_TRY_AFTER_ASKING
				refused = true; break
#else
				atomic { asked = true; seen = 0; limit = 0 }
#endif
			:: else -> refused = true; break
			fi
		fi
	od
}

/* Raises tail towards `need`, or sets `refused`. `limit` is the head that it read. */
inline reclaim() {
	log_help();
	atomic { if :: tail >= need -> goto reclaimed :: else -> place = tail fi }
	atomic { limit = head; assert(need <= limit); select (goal : need .. limit) }
	seen = (live && STATE(cursor) != PARKED -> POSITION(cursor) : NOWHERE);
	atomic {
#ifdef HEAD_AFTER_CURSORS
		limit = head;
#endif
		place = MAX(place, MIN(limit, seen)); limit = 0;
		tail = MAX(tail, place);
		if :: seen >= goal -> goto reclaimed :: else -> seen = 0 fi
	}
	asleep = false;
	save_up_to();
reclaimed:
	atomic { need = 0; limit = 0; goal = 0; place = 0; seen = 0; hit = false; asked = false }
}
