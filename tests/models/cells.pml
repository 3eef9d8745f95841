/*
 * cells.pml: a queue's ring of cells (job/ring.c), with two producers and a worker.
 *
 * Any process may stop for any time. No job is lost or held twice, a look never misses a job whose
 * put has returned, and a lone worker gets one producer's jobs in order. Deaths are in jobs.pml.
 *
 * Sizes and variants:
 *   CELLS=2, WORKERS=1
 *   GIVE_BACK       the first job that is taken is given back
 *
 * Seeded bugs:
 *   NO_SECOND_LOOK  a worker passes a position without looking again after it has said so
 *   NO_LATE_TEST    a producer does not ask whether its position has been passed
 *   STRAYS_FIRST    a worker asks for strays before it looks at the ring, and not after
 *   SILENT_RETURN   a job that is given back is not counted as a stray
 */
#ifndef CELLS
#define CELLS 2
#endif
#ifndef WORKERS
#define WORKERS 1
#endif
#define JOBS 3 /* 0 and 1 are the first producer's */
#define NONE 255

#define FREE 0
#define OWNED 1
#define READY(position) (2 + position)

byte word[CELLS], content[CELLS];
byte tail, head, passed, strays, strays_sought;

/* For the proof alone: a bit for each job that a look must find, is held, was ever, is done. */
byte waiting, taken, tried, done;
bool has_given_back;

inline raise_to(variable, value) {
	atomic { if :: variable < value -> variable = value :: else fi }
}

inline put(job) {
	do
	:: at = tail; i = 0;
	   do /* to the first cell that is free, unless a job in the ring comes first */
	   :: atomic { i < CELLS && word[(at + i) % CELLS] == FREE -> break }
	   :: atomic { i < CELLS && word[(at + i) % CELLS] != FREE &&
	               word[(at + i) % CELLS] < READY(head) -> i++ }
	   :: atomic { i == CELLS || word[(at + i) % CELLS] >= READY(head) -> i = NONE; break }
	   od;
	   atomic { if :: i != NONE && tail == at -> at = at + i; tail = at + 1 :: else -> at = NONE fi };
	   atomic {
		if
		:: at != NONE && word[at % CELLS] == FREE ->
		   word[at % CELLS] = OWNED; content[at % CELLS] = job; i = 0; break
		:: else -> at = 0; i = 0
		fi
	   }
	od;
	word[at % CELLS] = READY(at);
#ifndef NO_LATE_TEST
	if :: at < passed -> strays++ :: else fi;
#endif
	atomic { waiting = waiting | (1 << job) & ~tried; at = 0 }
}

active proctype first() { byte at, i; put(0); put(1) }
active proctype second() { byte at, i; put(2) }

/* Sets `found` to the oldest position from @low up to @high among @count cells, from @low's on. */
inline oldest(low, high, count) {
	i = 0; found = NONE;
	do
	:: atomic {
		i < count && found != low + i - 1 ->
		if
		:: word[(low + i) % CELLS] >= READY(low) && word[(low + i) % CELLS] < READY(high) &&
		   word[(low + i) % CELLS] - 2 < found -> found = word[(low + i) % CELLS] - 2
		:: else
		fi;
		i++
	   }
	:: atomic { !(i < count && found != low + i - 1) -> i = 0; break }
	od
}

active [WORKERS] proctype worker() {
	byte from, upto, span, limit, count, found, i, job, owed;

again:
	atomic { from = 0; upto = 0; span = 0; limit = 0; count = 0; found = 0; job = 0; owed = waiting };
#ifdef STRAYS_FIRST
	count = strays;
#endif
	limit = passed;
	from = head;
	atomic { upto = tail; span = upto - from; if :: span > CELLS -> span = CELLS :: else fi };
	oldest(from, upto, span);
#ifndef STRAYS_FIRST
	count = strays;
#endif
	if
	:: count > strays_sought ->
	   atomic { upto = (head > passed -> head : passed); from = NONE };
	   oldest(0, upto, CELLS);
	   if :: found == NONE -> raise_to(strays_sought, count); goto again :: else fi
	:: else ->
	   if
	   :: atomic { found == NONE -> assert(WORKERS > 1 || !(owed & waiting)) }; goto again
	   :: found != NONE && found > from && found > limit ->
	      raise_to(passed, found);
#ifndef NO_SECOND_LOOK
	      goto again
#endif
	   :: else
	   fi
	fi;
	atomic {
		if
		:: word[found % CELLS] == READY(found) ->
		   word[found % CELLS] = OWNED; job = content[found % CELLS];
		   assert(!(taken & 1 << job));
		   assert(WORKERS > 1 || job != 1 || done & 1);
		   taken = taken | 1 << job; tried = tried | taken; waiting = waiting & ~(1 << job)
		:: else -> goto again
		fi
	};
	if :: from != NONE -> raise_to(head, found + 1) :: else fi;
#ifdef GIVE_BACK
	if
	:: atomic {
		!has_given_back -> has_given_back = true;
		word[found % CELLS] = READY(found); taken = taken & ~(1 << job)
	   };
#ifndef SILENT_RETURN
	   strays++;
#endif
	   atomic { waiting = waiting | (1 << job) & ~taken };
	   goto again
	:: else
	fi;
#endif
	atomic { word[found % CELLS] = FREE; done = done | 1 << job };
	goto again
}

/* A job whose put has returned is in the ring, or else a search for strays is due. */
active proctype watchdog() {
	byte c;

	atomic {
		waiting && strays <= strays_sought ->
		for (c : 0 .. CELLS - 1) {
			assert(word[c] < READY(0) || word[c] >= READY(head) || !(waiting & 1 << content[c]))
		};
		c = 0
	}
}
