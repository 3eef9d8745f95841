/* log_reclaim.pml: moving the subscriber out of the way (reclaim.c, backlog.c). Part of log.pml. */

#ifdef PARKED_CAN_BE_BEHIND
#define IS_BEHIND (done < behind_until)
#else
#define IS_BEHIND (done < behind_until && STATE(cursor) != PARKED)
#endif
#define SPENT(block) (!live || done >= backlog_end[block])

inline read_place() {
	seen = cursor;
	place = (STATE(seen) == PARKED -> NOWHERE : MAX(POSITION(seen), tail))
}

/* Sets `hit`. One step, since it is only a guess: the records may have been recycled. */
inline owed_too_much(from) {
	atomic {
		for (i : 0 .. BACKLOG_BLOCKS - 1) {
			copy = copy + (cursor & MOVED && !SPENT(i))
		}
		for (i : from .. limit - 1) {
			copy = copy + (HOLDS(i) && MATCHES(record[BLOCK_AT(i)]))
		}
		hit = copy >= LIMIT; copy = 0; i = 0
	}
}

inline mark_behind() {
	if
	:: IS_BEHIND
	:: else -> behind_until = MAX(behind_until, limit - (limit - MIN(place, limit)) / 2)
	fi
}

/* Saves the record at `place`, which is in `block`. Clears `hit` if that fails. */
inline backlog_save() {
	atomic {
		do
		:: i == BACKLOG_BLOCKS -> hit = false; break
		:: else ->
			if
			:: !backlog_locked[i] && SPENT(i) -> backlog_end[i] = 0; i = 2 * i; break
			:: !backlog_locked[i] && !SPENT(i) && backlog_end[i] <= place &&
			   backlog_end[i] == piece_position[2 * i] + 1 -> i = 2 * i + 1; break
			:: else -> i++
			fi
		od;
		if :: hit -> backlog_locked[i / 2] = true; saving = i / 2 + 1 :: else -> i = 0 fi
	}
	if
	:: hit ->
		atomic { piece_position[i] = place; piece_record[i] = record[block]; i = 0 }
#ifndef SAVE_WITHOUT_TAIL_TEST
		hit = tail <= place;
#endif
		atomic {
			if :: hit -> backlog_end[saving - 1] = place + 1 :: else fi;
			backlog_locked[saving - 1] = false; saving = 0
		}
	:: else
	fi
}

/* Moves the cursor towards `goal`, one entry at a time, and leaves where it stands in `place`. */
inline move() {
	do
	:: read_place();
	   atomic { if :: place >= goal -> seen = 0; break :: else -> block = BLOCK_AT(place) fi }
	   if
	   :: !MATCHES(record[block]) -> to = CURSOR(place + 1, ACTIVE) | seen & MOVED
	   :: else ->
#ifdef DROP
		to = CURSOR(goal, ACTIVE) | MOVED
#else
		hit = true;
		backlog_save();
		atomic {
			if
			:: hit -> to = CURSOR(place + 1, ACTIVE) | MOVED
			:: !hit && tail <= place -> goal = place; to = CURSOR(place, ACTIVE) | seen & MOVED
			:: else
			fi;
			hit = false
		}
#endif
	   fi;
	   atomic { if :: tail > place -> to = 0 :: else fi; block = 0; place = 0 }
	   atomic { if :: to && cursor == seen -> cursor = to :: else fi; to = 0; seen = 0 }
	od
}

/* Sets `refused` if the subscriber is of our audience and is owed its limit. */
inline clear_away() {
	read_place();
	if
	:: atomic { place >= goal -> seen = 0 }
	:: atomic { place < goal -> seen = 0 }
#if LIMIT <= FIRST + SECOND
		owed_too_much(place);
		if :: audience && hit -> mark_behind(); refused = IS_BEHIND :: else fi;
#endif
		if
		:: refused
		:: else ->
			before = place;
			move();
			if :: place > before && stuck_at > before -> post_room() :: else fi;
#if LIMIT <= FIRST + SECOND
			owed_too_much(limit);
			if :: hit -> mark_behind() :: else fi
#endif
		fi;
		atomic { asleep = false; hit = false; before = 0 }
	fi
}

/* Raises tail towards `need`, or sets `refused`. `limit` is the head that it read. */
inline reclaim() {
	log_help();
	atomic { if :: tail >= need -> goto reclaimed :: else fi }
	atomic { limit = head; assert(need <= limit); select (goal : need .. limit) }
	mark = stuck_at;
	if :: live -> clear_away() :: else -> place = NOWHERE fi;
	atomic {
		if :: refused -> goto reclaimed :: else fi;
#ifdef HEAD_AFTER_CURSORS
		limit = head;
#endif
		limit = MIN(limit, place); place = 0; goal = 0;
		tail = MAX(tail, limit);
		if :: limit >= need -> goto reclaimed :: else fi
	}
	/* It refuses only if the mark stood throughout. */
	atomic { refused = mark > limit; stuck_at = MAX(stuck_at, limit + 1) }
reclaimed:
	atomic { need = 0; limit = 0; mark = 0; goal = 0; place = 0; seen = 0 }
}
