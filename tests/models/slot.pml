/*
 * slot.pml: claiming, leaving and reaping one slot (slot.c, member.c, reap.c).
 *
 * Three processes join or reap, TURNS times in all, and any may be killed at any step. A member's
 * state, for which its filter column stands, must be its own until it leaves, and clean in a FREE
 * slot.
 *
 * Seeded bugs:
 *   CLEAN_BEFORE_CLAIM  the reaper cleans first and changes the slot's word last
 *   CLAIM_IS_A_STORE    a claim does not test that the word is unchanged
 */
#define PROCESSES 3
#ifndef TURNS
#define TURNS 4
#endif

mtype = { FREE, BUSY, LIVE };

/* The slot's word. */
byte generation;
mtype state = FREE;
byte owner;

byte column, turns;
bool dead[PROCESSES];

#ifdef CLAIM_IS_A_STORE
#define UNCHANGED true
#else
#define UNCHANGED (generation == seen_generation && state == seen_state && owner == seen_owner)
#endif

inline claim() {
	atomic {
		claimed = UNCHANGED;
		if
		:: claimed ->
			generation++;
			state = BUSY;
			owner = _pid
		:: else
		fi
	}
}

inline clean() {
	column = 0;
	state = FREE
}

inline join_and_leave() {
	claim();
	if
	:: claimed ->
		state = LIVE;
		column = _pid + 1;
		assert(column == _pid + 1 && state == LIVE && owner == _pid);
		state = BUSY;
		clean()
	:: else
	fi
}

inline reap() {
#ifdef CLEAN_BEFORE_CLAIM
	column = 0;
	claim();
	if :: claimed -> state = FREE :: else fi
#else
	claim();
	if :: claimed -> clean() :: else fi
#endif
}

active [PROCESSES] proctype process() {
	byte seen_generation, seen_owner;
	mtype seen_state;
	bool claimed;

	do
	:: atomic {
		turns < TURNS ->
		turns++;
		seen_generation = generation; seen_state = state; seen_owner = owner
	   }
	   if
	   :: seen_state == FREE -> join_and_leave()
	   :: seen_state != FREE && dead[seen_owner] -> reap()
	   :: else
	   fi;
	   atomic { seen_generation = 0; seen_state = 0; seen_owner = 0; claimed = false }
	od unless { dead[_pid] }
}

active proctype fate() {
	do
	:: dead[0] = true
	:: dead[1] = true
	:: dead[2] = true
	:: assert(state != FREE || column == 0)
	od
}
