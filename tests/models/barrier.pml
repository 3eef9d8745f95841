/*
 * barrier.pml: starting, acknowledging and awaiting barriers (barrier.c, take.c, join.c).
 *
 * Two members each start a barrier with a reason of their own, and serve each other's while they
 * wait. A barrier passes only when those who were present at its start have acted on its reason,
 * and when nobody can move any more, it has passed. The latch is the pending word.
 *
 * Variant:
 *   JOINER  the second member starts none, but joins at any time and may leave
 * Seeded bugs: every other name that an #ifdef tests.
 */
#define BARRIER 4
#define ACKED 8
#define REASON(member) (1 << (member))
#define OTHER (1 - me)

byte barrier;
byte pending[2], acked[2];
bool live[2], waiting[2];

/* For the proof alone. */
byte acted_on[2];
bool joined[2], unfinished[2];

inline tell_waiter() {
	if :: waiting[OTHER] -> pending[OTHER] = pending[OTHER] | ACKED :: else fi
}

inline acknowledge(number) {
	if :: acked[me] < number -> acked[me] = number; tell_waiter() :: else fi
}

inline grab() {
	atomic { latest = pending[me]; pending[me] = 0; reasons = reasons | latest }
}

inline take_and_act() {
	grab();
	do
	:: latest & BARRIER ->
		due = barrier;
#ifdef NO_SECOND_GRAB
		latest = 0
#else
		grab()
#endif
	:: else -> break
	od;
	if :: reasons & ACKED -> waiting[me] = false :: else fi;
	acted_on[me] = acted_on[me] | reasons & (BARRIER - 1);
	acknowledge(due)
}

inline post(member, bits) {
	if :: live[member] -> pending[member] = pending[member] | bits :: else fi
}

inline start() {
	atomic { bound = joined[OTHER]; unfinished[me] = true }
#ifndef NUMBER_BEFORE_REASON
	post(OTHER, REASON(me));
#endif
	atomic { barrier++; mine = barrier }
#ifdef NUMBER_BEFORE_REASON
	post(OTHER, REASON(me));
#endif
	/* The starter is excused, unless that would also acknowledge an earlier barrier. */
	if
#ifdef ALWAYS_EXCUSED
	:: true ->
#else
	:: acked[me] == mine - 1 ->
#endif
		acknowledge(mine); due = mine
	:: else -> post(me, BARRIER)
	fi;
	post(OTHER, BARRIER)
}

#define LATE (live[OTHER] && acked[OTHER] < mine)

inline test() {
	if
	:: LATE ->
		waiting[me] = true;
#ifndef NO_SECOND_TEST
		if :: LATE :: else -> unfinished[me] = false fi
#endif
	:: else -> unfinished[me] = false
	fi;
	assert(unfinished[me] || !bound || !live[OTHER] || acted_on[OTHER] & REASON(me))
}

proctype member(bit me; bool starts, leaves) {
	byte latest, reasons, due, mine;
	bool bound;

	if
	:: live[me]
	:: else ->
#ifdef EXCUSED_BEFORE_LIVE
		due = barrier;
		live[me] = true;
#else
		live[me] = true;
		due = barrier;
#endif
		acknowledge(due);
		joined[me] = true
	fi;
	do
	:: starts && !mine -> start(); test()
	:: pending[me] ->
		take_and_act();
		if :: reasons & ACKED && unfinished[me] -> test() :: else fi;
		reasons = 0
	:: leaves -> live[me] = false; tell_waiter(); break
	od
}

init {
	atomic {
		live[0] = true; joined[0] = true;
		run member(0, true, false);
#ifdef JOINER
		if :: run member(1, false, false) :: run member(1, false, true) fi
#else
		live[1] = true; joined[1] = true;
		/* An earlier barrier, with no reason, may be under way. */
		if :: barrier = 1; acked[0] = 1; pending[1] = BARRIER :: true fi;
		run member(1, true, false)
#endif
	}
	timeout -> assert(!unfinished[0] && !unfinished[1])
}
