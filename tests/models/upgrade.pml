/*
 * upgrade.pml: converting a named bus of format 1 (bus/named/upgrade.c).
 *
 * Two converters race with a process of 1.0.0, which twice opens the bus, joins, publishes, leaves
 * and closes, and may die as a member. The first converter may be killed at any step, or stopped
 * for good.
 *
 * Always: format 1 has no member once format 2 is there, and no position is given out twice.
 * With EXACT, nobody of 1.0.0 even has a handle by then.
 *
 *   EXACT   each converter may take a lease, and waits for another that has the file open;
 *           otherwise it may have no lease, or may tire of waiting
 *   LATE    the second comes once the others are gone or stopped, and must get through
 *
 * The few instructions for which a lease is held are one step here.
 *
 * Seeded bugs:
 *   NO_SECOND_LOOK     the look for users before the closing is trusted after it
 *   SAME_CLOSING       every closing writes the same word
 *   NO_SEAL            the slots are left as they are
 *   SEAL_IS_A_STORE    a seal does not test that the slot is unchanged
 *   HEAD_BEFORE_SEAL   the position is read before the slots are sealed
 *   START_IS_A_STORE   the new head is written even if it has a value
 *   NO_MARK            a converter that has the file open looks like a process of 1.0.0
 */
#define CLOSINGS 2 /* that the racers make between them, since they could go on for ever */
#ifdef LATE
#define IS_LATE (me == 1)
#else
#define IS_LATE false
#endif

/* The version word. Each closing has a value of its own, from CLOSED up. */
#define FORMAT_1 1
#define FORMAT_2 2
#define SEALING 3
#define DESERTED 4
#define CLOSED 5

mtype = { FREE, TAKEN, SEALED, IN_USE, NO_MEMBER, UNUSED };

byte version = FORMAT_1, closings;
mtype slot = FREE;
byte old_head, new_head, given; /* `given` is the number of positions given out */

bool old_fd, old_handle, old_lock, old_member, old_gone;
bool writing[2], halted;

#define SOME_CONVERTER_WRITES (writing[0] || writing[1])
#ifdef NO_MARK
#define MARKED false
#else
#define MARKED SOME_CONVERTER_WRITES
#endif
#ifdef EXACT
#define MAY_GUESS false
#define MAY_LACK_LEASE false
#else
#define MAY_GUESS MARKED
#define MAY_LACK_LEASE true
#endif

inline look() {
	atomic {
		if
		:: !old_fd && !SOME_CONVERTER_WRITES -> use = UNUSED
		:: (old_fd || SOME_CONVERTER_WRITES) && !MARKED -> use = IN_USE
		:: MAY_GUESS || MAY_LACK_LEASE -> use = (old_lock -> IN_USE : NO_MEMBER)
		fi
	}
}

inline change(to) {
	writing[me] = true;
	atomic { if :: version == seen -> version = to :: else fi };
	writing[me] = false
}

inline seal() {
#ifndef NO_SEAL
	do
	:: owner = slot;
	   if
	   :: owner == SEALED -> break
	   :: owner == TAKEN && seen != DESERTED && old_lock -> use = IN_USE; break
	   :: else ->
#ifdef SEAL_IS_A_STORE
		slot = SEALED
#else
		atomic { if :: slot == owner -> slot = SEALED :: else fi }
#endif
	   fi
	od;
#endif
	owner = 0
}

inline finish() {
	writing[me] = true;
#ifdef HEAD_BEFORE_SEAL
	position = old_head + 1;
#endif
	seal();
	if
	:: use != IN_USE ->
#ifndef HEAD_BEFORE_SEAL
		position = old_head + 1;
#endif
#ifdef START_IS_A_STORE
		new_head = position;
#else
		atomic { if :: new_head == 0 -> new_head = position :: else fi };
#endif
		version = FORMAT_2
	:: else
	fi;
	atomic { position = 0; writing[me] = false }
}

inline convert() {
	do
	:: atomic { seen = version; use = 0 };
	   if
	   :: seen == FORMAT_2 ->
		atomic { assert(new_head >= given); new_head++; given = new_head };
		break
	   :: seen == FORMAT_1 ->
		look();
		if
		:: use == IN_USE
		:: else ->
			atomic { closings < CLOSINGS || IS_LATE -> closing = closings; closings++ };
#ifdef SAME_CLOSING
			closing = 0;
#endif
#ifdef NO_SECOND_LOOK
			change((use == UNUSED -> DESERTED : SEALING))
#else
			change(CLOSED + closing)
#endif
		fi
	   :: seen >= CLOSED ->
		look();
		change((use == IN_USE -> FORMAT_1 : (use == UNUSED -> DESERTED : SEALING)))
	   :: seen == SEALING || seen == DESERTED -> finish()
	   fi;
	   atomic {
		closing = 0;
		if
		:: use == IN_USE && version == seen -> assert(!IS_LATE); break
		:: else
		fi
	   }
	od
}

active [2] proctype converter() {
	byte me = _pid, seen, closing, position;
	mtype use, owner;

	!IS_LATE || (old_gone && halted);
	{ convert() } unless { me == 0 && halted };
	atomic { seen = 0; use = 0; owner = 0 }
}

inline visit() {
	old_fd = true;
	if
	:: version == FORMAT_1 ->
		old_handle = true;
		old_lock = true;
		if
		:: atomic { slot == FREE -> slot = TAKEN; old_member = true };
		   do
		   :: atomic { old_head < 2 -> old_head++; given = old_head }
		   :: atomic { slot = FREE; old_member = false }; break
		   :: break /* it dies */
		   od
		:: else
		fi
	:: else
	fi;
	atomic { old_member = false; old_lock = false; old_handle = false; old_fd = false }
}

active proctype first_release() {
	visit();
	visit();
	old_gone = true
}

active proctype fate() {
	do
	:: halted = true
	:: atomic { halted -> writing[0] = false } /* a kill closes its files, and a stop does not */
	:: assert(version != FORMAT_2 || !old_member)
#ifdef EXACT
	:: assert(version != FORMAT_2 || !old_handle)
#endif
	od
}
