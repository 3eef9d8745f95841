/*
 * latch.pml: sending a reason and waking its receiver (reason/, latch/, member/descriptor.c).
 *
 * The receiver is never blocked, with no wake-up in the kernel, while a send that has returned is
 * untaken. That is tested in every state, so a sender may halt at any step or resume late.
 *
 * The receiver, one of:
 *   FUTEX      waits on the sleep word
 *   DOORBELL   waits on the slot's eventfd or FIFO
 *   POLLED     is always armed: it polls that fd itself, and takes
 *   EDGE       does so edge-triggered (member/descriptor.h). One sender publishes, and the host
 *              reads any number of messages a turn, or dispatches to a handler that may jump.
 *              A write to a readable fd is no edge, except with EVENTFD
 *   INTERRUPT  is always armed, and a signal handler may take in the middle of its own take
 * Sizes:
 *   SENDS      by each of two senders
 *   REUSE      the receiver may die at any step, and a new one joins in its slot
 * Seeded bugs:
 *   WAKE_ONLY_IF_ZERO   a sender that finds bits pending leaves the wake to their sender
 *   AWAKE_BEFORE_CALL   there is no WAKING state
 *   NO_EPOCH            arming does not change the epoch
 *   NO_SECOND_ID_TEST   a sender does not test the id again after reading the sleep word (REUSE)
 *   ARM_BEFORE_DRAIN    (POLLED)
 *   TAKE_DOES_NOT_KICK  a take that finds messages only leaves the fd readable (EDGE)
 *   KICK_WITHOUT_DRAIN  (EDGE, and no bug with EVENTFD)
 *   NO_LAST_LOOK        a receive that arms does not look for news afterwards (EDGE)
 *   IN_HAND_IS_NO_WORK  a dispatch runs handlers with the fd quiet (EDGE)
 *   ARM_IN_TWO_STEPS    arming is a load and a store (INTERRUPT)
 */
#ifndef SENDS
#define SENDS 2
#endif

#define AWAKE 0
#define ASLEEP 1
#define WAKING 2
#define STATE(word) ((word) % 4)
#define WITH_STATE(word, state) ((word) - STATE(word) + (state))
#ifdef NO_EPOCH
#define ARMED(word) ASLEEP
#else
#define ARMED(word) (WITH_STATE(word, ASLEEP) + 4)
#endif

#if defined(POLLED) || defined(EDGE) || defined(INTERRUPT)
#define AT_REST ASLEEP
#else
#define AT_REST AWAKE
#endif

/* The slot. */
bool live = true;
bit generation;
bool pending[2]; /* one reason, by generation */
byte sleep = AT_REST;

/* The kernel. A signal goes to one process, but a slot's owners share its fd. */
bool token[2], on_futex, polling, in_handler, doomed;
#ifdef INTERRUPT
#define TOKEN(owner) token[owner]
#else
#define TOKEN(owner) token[0]
#endif

#ifdef EDGE
bool edge;    /* the host's poller has yet to report it */
byte unread;  /* a bit for each message */
bool in_hand; /* a dispatch has taken a reason that no handler has had */
#define PUBLISHES (_pid == 1)
#ifdef EVENTFD
#define WRITE_FD atomic { edge = true; token[0] = true }
#else
#define WRITE_FD atomic { edge = edge || !token[0]; token[0] = true }
#endif
#else
#define unread 0
#endif

/* For the proof alone: a bit for each send. */
byte untaken, returned;
#define THIS_SEND (1 << (_pid * SENDS + sent))

#define PRESENT (live && generation == id)

inline wake() {
	atomic { seen = sleep; if :: STATE(seen) == AWAKE -> goto sent_it :: else fi }
#ifndef NO_SECOND_ID_TEST
	if :: !PRESENT -> goto sent_it :: else fi;
#endif
	atomic {
		if
		:: sleep == WITH_STATE(seen, ASLEEP) || sleep == WITH_STATE(seen, WAKING) ->
#ifdef AWAKE_BEFORE_CALL
			sleep = WITH_STATE(seen, AWAKE)
#else
			sleep = WITH_STATE(seen, WAKING)
#endif
		:: else -> goto sent_it
		fi
	}
#ifdef FUTEX
	on_futex = false;
#elif defined(EDGE)
	WRITE_FD;
#else
	TOKEN(id) = true;
#endif
	atomic { if :: sleep == WITH_STATE(seen, WAKING) -> sleep = WITH_STATE(seen, AWAKE) :: else fi }
}

active [2] proctype sender() {
	byte sent, seen;
	bit id;

	do
	:: atomic { sent < SENDS && live -> id = generation; untaken = untaken | THIS_SEND }
#ifdef EDGE
	   if
	   :: PUBLISHES -> atomic { unread = unread | THIS_SEND; untaken = untaken & ~THIS_SEND }
	   :: else -> pending[id] = true
	   fi;
#else
	   if
#ifdef WAKE_ONLY_IF_ZERO
	   :: pending[id] -> goto sent_it
#else
	   :: pending[id]
#endif
	   :: else -> pending[id] = true
	   fi;
#endif
	   wake();
sent_it:
	   atomic {
		if :: PRESENT -> returned = (returned | THIS_SEND) & (untaken | unread) :: else fi;
		sent++; id = 0; seen = 0
	   }
	od
}

/* Whoever takes the reason sees the earlier writes of every sender that has begun. */
inline grab() {
	atomic {
		if
		:: pending[generation] -> pending[generation] = false; untaken = 0; returned = returned & unread
		:: else
		fi
	}
}

inline wait_for_ever() {
	do
	:: grab();
	   atomic { sleep = ARMED(sleep); armed = sleep }
	   if
	   :: pending[generation]
	   :: else ->
#ifdef FUTEX
		on_futex = (sleep == armed);
		!on_futex
#else
		polling = true;
		atomic { token[0] -> polling = false }
		token[0] = false
#endif
	   fi;
	   atomic { sleep = WITH_STATE(armed, AWAKE); armed = 0 }
	od
}

inline poll_for_ever() {
	do
	:: polling = true;
	   atomic { if :: token[0] :: needless < 1 -> needless++ fi; polling = false }
#ifdef ARM_BEFORE_DRAIN
	   sleep = ARMED(sleep);
	   token[0] = false;
#else
	   token[0] = false;
	   sleep = ARMED(sleep);
#endif
	   grab()
	od
}

#ifdef EDGE
#ifdef IN_HAND_IS_NO_WORK
#define WORK (pending[0] || unread)
#else
#define WORK (pending[0] || unread || in_hand)
#endif

/* The owner wakes itself by a waker's steps, but makes the system call whatever the word says. */
inline wake_self() {
	atomic { if :: STATE(sleep) == ASLEEP -> sleep = WITH_STATE(sleep, WAKING) :: else fi }
	WRITE_FD;
	sleep = WITH_STATE(sleep, AWAKE)
}

inline kick() {
#if !defined(EVENTFD) && !defined(KICK_WITHOUT_DRAIN)
	token[0] = false;
#endif
	wake_self()
}

inline rearm() {
	token[0] = false;
	sleep = ARMED(sleep)
}

inline keep_readable() {
	if
	:: WORK -> if :: STATE(sleep) != AWAKE -> wake_self() :: else fi
	:: else
	fi
}

inline begin_take() {
	if
#ifdef TAKE_DOES_NOT_KICK
	:: unread
#else
	:: unread -> kick()
#endif
	:: else -> rearm()
	fi
}

inline rest() {
	if
	:: STATE(sleep) != ASLEEP && !WORK -> rearm()
	:: else
	fi;
#ifndef NO_LAST_LOOK
	keep_readable()
#endif
}

inline read_one() {
	atomic { unread -> unread = unread & (unread - 1); returned = returned & (untaken | unread) }
}

inline poll_edges_for_ever() {
	do
	:: polling = true;
	   atomic { edge && token[0] -> edge = false; polling = false }
	   /* A take gives the host what a jump had left in hand. */
	   in_hand = false;
	   begin_take();
	   if
	   :: grab()
	   :: atomic { pending[0] && jumps < 1 -> in_hand = true; jumps++; grab() }
	   fi;
	   if :: unread || in_hand -> keep_readable() :: else fi;
	   if
	   :: in_hand /* the handler jumps */
	   :: in_hand -> in_hand = false; rest()
	   :: else ->
		do
		:: read_one()
		:: break
		:: !unread -> if :: WORK -> kick() :: else -> rest() fi; break
		od
	   fi
	od
}
#endif

/* The main line runs only while the handler does not. */
inline work_for_ever() {
	do
	:: polling = true;
	   atomic { needless < 2 && !in_handler -> needless++; polling = false }
#ifdef ARM_IN_TWO_STEPS
	   atomic { !in_handler -> armed = ARMED(sleep) }
	   atomic { !in_handler -> sleep = armed; armed = 0 }
#else
	   atomic { !in_handler -> sleep = ARMED(sleep) }
#endif
	   atomic { !in_handler -> grab() }
	od
}

active proctype receiver() {
	byte armed, needless, jumps;

serve:
	{
#if defined(POLLED)
		poll_for_ever()
#elif defined(EDGE)
		poll_edges_for_ever()
#elif defined(INTERRUPT)
		work_for_ever()
#else
		wait_for_ever()
#endif
	} unless {
		atomic {
			doomed && !in_handler ->
			doomed = false; live = false; on_futex = false; polling = false;
			untaken = 0; returned = 0; armed = 0
		}
	}
	/* The slot's next owner joins. */
	TOKEN(1) = false;
	sleep = WITH_STATE(ARMED(sleep), AT_REST);
	atomic { generation = 1; live = true }
	goto serve
}

#ifdef INTERRUPT
active proctype signal_handler() {
	do
	:: atomic { live && token[generation] -> token[generation] = false; in_handler = true }
	   sleep = ARMED(sleep);
	   atomic { grab(); in_handler = false }
	od
}
#endif

#ifdef REUSE
active proctype killer() {
	doomed = true
}
#endif

#ifdef EDGE
#define BLOCKED (polling && !(edge && token[0]))
#define OWED (returned || in_hand)
#else
#define BLOCKED (on_futex || polling && !in_handler && !TOKEN(generation))
#define OWED returned
#endif

active proctype watchdog() {
	atomic { BLOCKED && OWED -> assert(false) }
}
