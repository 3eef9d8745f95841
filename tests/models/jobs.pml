/*
 * jobs.pml: calling a queue's workers, and its lookout (job/crew.c and job/worker.c).
 *
 * The ring is a count, and a latch is a flag. One worker may stop for good at any step, or die,
 * which nobody is told of. A timer expires only when nothing else can happen. When all is quiet,
 * every job has been done but one that a stopped worker holds, and without a fault no job has
 * waited for a timer. No timer goes on for ever unless a job is held.
 *
 * Sizes and variants:
 *   WORKERS=2, JOBS=2
 *   STARTING=2            a bit for each worker that is not idle yet
 *   FAULT                 a worker stops or dies
 *   SLOW                  the first job that is taken is never finished
 *
 * Seeded bugs:
 *   NO_LAST_LOOK          a worker does not look again after it has said that it is idle
 *   NO_RELAY              a worker that takes a job does not call another for the rest
 *   NO_LOOKOUT            a put only calls a worker
 *   CALLED_IS_LOOKOUT     the worker that is called may be the lookout too
 *   NO_VOLUNTEER          a worker that becomes idle does not ask whether a lookout is needed
 *   ASKS_ONLY_AFTER       a lookout that is displaced after its last look drops its timer
 *   RESIGN_WITHOUT_LOOK   a lookout gives up once no job has come for a round
 */
#ifndef WORKERS
#define WORKERS 2
#endif
#ifndef JOBS
#define JOBS 2
#endif
#ifndef STARTING
#define STARTING 2
#endif
#define NOBODY WORKERS
#define BIT(w) (1 << (w))

byte waiting, put_so_far, done;
byte holders, timers, holding; /* a bit for each worker, as have the next two */
byte idle = BIT(WORKERS) - 1 - STARTING, pending = STARTING;
byte lookout = NOBODY;
bool keeps; /* the lookout has its timer */
byte halted = NOBODY;
bool is_dead, has_slow_job;

#define STEP(statements) atomic { halted != me -> statements }
#define WHEN(condition) (halted != me && (condition))
#define IS_LOOKOUT (was_lookout || lookout == me)
#define CAN_WATCH(except) (idle & ~holders & ~BIT(except))

/* Which one is chosen is only a matter of speed. */
inline choose(among, chosen) {
	if
	:: among & 1 -> chosen = 0
#if WORKERS > 2
	:: (among & 3) == 2 -> chosen = 1
	:: among & 4 -> chosen = 2
#else
	:: among & 2 -> chosen = 1
#endif
	:: else -> chosen = NOBODY
	fi
}

inline call() {
	STEP(choose(idle, called));
	STEP(pending = pending | BIT(called) & ~BIT(NOBODY))
}

inline post_lookout() {
#ifdef CALLED_IS_LOOKOUT
	STEP(called = NOBODY);
#endif
	do
	:: STEP(seen = lookout; was_keeping = keeps);
	   STEP(if :: CAN_WATCH(called) & BIT(seen) -> break :: else fi);
	   STEP(choose(CAN_WATCH(called), next);
	        if :: next == NOBODY -> was_keeping = true; break :: else fi);
	   STEP(if :: lookout == seen -> lookout = next; keeps = false :: else fi; next = 0)
	od;
	STEP(if :: !was_keeping -> pending = pending | BIT(seen) :: else fi;
	     seen = 0; next = 0; was_keeping = false; called = NOBODY)
}

active [WORKERS] proctype worker() {
	byte me = _pid, called = NOBODY, seen, next, last_put;
	bool was_keeping, is_round, was_lookout;

sleep:
	atomic { WHEN(pending & BIT(me)) -> pending = pending & ~BIT(me);
	         is_round = (timers & BIT(me)) != 0; timers = timers & ~BIT(me) };
	/* The patrol. A stopped worker keeps its job. */
	STEP(if :: is_round && is_dead && holding & BIT(halted) ->
	           holding = holding & ~BIT(halted); holders = holders & ~BIT(halted); waiting++
	        :: else fi);
look:
	STEP(if :: waiting -> goto take :: else fi);
rest:
	STEP(pending = pending & ~BIT(me); holders = holders & ~BIT(me));
	STEP(idle = idle | BIT(me));
#ifndef ASKS_ONLY_AFTER
	STEP(was_lookout = lookout == me);
#endif
#ifndef NO_LAST_LOOK
	STEP(if :: waiting -> goto take :: else fi);
#endif
	if
	:: WHEN(IS_LOOKOUT && (!is_round || last_put != put_so_far))
	:: WHEN(IS_LOOKOUT && is_round && last_put == put_so_far);
	   STEP(if :: lookout == me -> lookout = NOBODY :: else fi; was_lookout = false);
#ifdef RESIGN_WITHOUT_LOOK
	   goto sleep
#else
	   STEP(if :: !waiting && !holding -> goto sleep :: else fi)
#endif
	:: WHEN(!IS_LOOKOUT);
#ifdef NO_VOLUNTEER
	   goto sleep
#else
	   STEP(if :: !(holders & ~BIT(me)) -> goto sleep :: else fi);
	   STEP(seen = lookout);
	   STEP(if :: seen != me && CAN_WATCH(NOBODY) & BIT(seen) -> seen = 0; goto sleep
	           :: else -> seen = 0 fi)
#endif
	fi;
	STEP(lookout = me; keeps = true; last_put = put_so_far; timers = timers | BIT(me);
	     was_lookout = false; is_round = false);
	goto sleep;
take:
	STEP(holders = holders | BIT(me); is_round = false; was_lookout = false);
	STEP(if :: waiting -> waiting--; holding = holding | BIT(me) :: else -> goto rest fi);
	if
	:: WHEN(idle & BIT(me));
	   STEP(idle = idle & ~BIT(me));
#ifndef NO_RELAY
	   if :: WHEN(waiting); call() :: WHEN(!waiting) fi;
#endif
	   post_lookout()
	:: WHEN(!(idle & BIT(me)))
	fi;
#ifdef SLOW
	STEP(if :: !has_slow_job -> has_slow_job = true; done++; goto busy :: else fi);
#endif
	STEP(holding = holding & ~BIT(me); done++);
	goto look;
busy:
	false
}

active proctype producer() {
	byte me = NOBODY + 1, called = NOBODY, seen, next;
	bool was_keeping, has_paused;

	do
	:: atomic { put_so_far < JOBS -> put_so_far++; waiting++ };
	   call();
#ifndef NO_LOOKOUT
	   post_lookout()
#endif
	:: atomic { put_so_far && put_so_far < JOBS && !has_paused -> has_paused = true };
	   atomic { timeout -> pending = pending | timers } /* a round between two puts */
	:: put_so_far == JOBS -> break
	od
}

#ifdef FAULT
active proctype fate() {
	atomic { choose(BIT(WORKERS) - 1, halted); if :: is_dead = true :: skip fi }
}
#endif

active proctype clock() {
	byte rounds;

	timeout && put_so_far == JOBS;
	assert(halted != NOBODY || !waiting);
	do
	:: atomic { timeout && rounds < 3 -> rounds++; pending = pending | timers }
	:: atomic { timeout && rounds == 3 -> break }
	od;
	assert(done == JOBS || done == JOBS - 1 && !is_dead && holding & BIT(halted));
	assert(holding || !(timers & ~BIT(halted)))
}
