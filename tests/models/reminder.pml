/*
 * reminder.pml: a polled member's reminder and its timer (wait/reminder.c).
 *
 * The member in the host's way is dead, so nothing else is sure to wake it. A signal handler may
 * take at any step of the main line. Whenever the host polls, a reason that it awaits is pending or
 * has a timer, and there is no timer without a reminder, since nothing would ever stop that.
 *
 * Seeded bugs:
 *   STORE_BEFORE_START  the time is stored before the timer is started
 *   NO_SECOND_TRY       adding a reason to a reminder is a load and a store
 *   STOP_FOR_ANY        taking one reason stops the timer, though the other is awaited
 */
#define ROOM 1
#define ACKED 2

byte noted;   /* the reminder's reasons; it has a time if it has any */
byte pending;
bool timer, expired, polling, in_handler;

/* For the proof alone: the reasons that the host was refused for, and has not taken since. */
byte awaited;

#define STEP(statements) atomic { in_handler == handler -> statements }

inline end(reasons) {
	STEP(last = noted && !(noted & ~reasons); noted = noted & ~reasons);
#ifdef STOP_FOR_ANY
	STEP(if :: reasons -> timer = false; expired = false :: else fi; last = false)
#else
	STEP(if :: last -> timer = false; expired = false :: else fi; last = false)
#endif
}

inline take() {
	STEP(seen = (expired -> noted : 0));
	STEP(pending = pending | seen);
	end(seen);
	STEP(seen = pending; pending = 0; awaited = awaited & ~seen);
	end(seen);
	STEP(seen = 0)
}

inline note(reason) {
	STEP(awaited = awaited | reason);
	do
	:: STEP(seen = noted);
#ifdef STORE_BEFORE_START
	   STEP(noted = noted | reason);
	   STEP(if :: !seen -> timer = true; expired = false :: else fi);
	   break
#else
	   STEP(if :: !seen -> timer = true; expired = false :: else fi);
#ifdef NO_SECOND_TRY
	   STEP(noted = seen | reason);
	   break
#else
	   STEP(if :: noted == seen -> noted = seen | reason; break :: else fi)
#endif
#endif
	od
}

active proctype host() {
	bool handler = false, last;
	byte seen;

	do
	:: note(ROOM)
	:: note(ACKED)
	:: take()
	:: STEP(polling = true); STEP(polling = false)
	od
}

active proctype signal_handler() {
	bool handler = true, last;
	byte seen;

	do
	:: in_handler = true; take(); in_handler = false
	od
}

active proctype others() {
	do
	:: atomic { timer -> expired = true }
	:: pending = pending | ROOM
	:: pending = pending | ACKED
	od
}

active proctype watchdog() {
	atomic {
		polling && !in_handler && (awaited & ~pending & ~noted || timer != (noted != 0)) ->
		assert(false)
	}
}
