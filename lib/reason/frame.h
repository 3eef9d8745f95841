/*
 * frame.h: which threads are running a member's handlers, given that a handler may never return.
 *
 * A handler may jump out of its call by longjmp(), which is then abandoned, and nothing tells us.
 * So the function that calls the handlers keeps a canary, a known pattern, on its stack.
 * That call is known to be over once its thread is seen higher up the stack, or the canary has been
 * overwritten. So a handler that calls us from another, higher stack looks as if it had jumped,
 * unless that is the signal stack. A thread that ends in a handler is forgotten by its destructor.
 *
 * [running] A dispatch says that it is running, fences, then reads which handlers are enabled.
 * nudge_off() disables one, then reads who is running. So one of them sees the other.
 */
#ifndef NUDGE_REASON_FRAME_H
#define NUDGE_REASON_FRAME_H

#include "base/atomics.h"

/*
 * Where a member's outermost nu_frame_call() is on the stack. Only the thread that is using the
 * member reads it, or a signal handler on that thread.
 */
struct frame {
	const volatile uintptr_t *_Atomic canary; /* NULL if there is no such call */
	struct runner *_Atomic runner;            /* the thread that made it */
};

/*
 * Makes the calling thread known, as its join or its first nu_frame_call() does. After that, all
 * but nu_frame_wait() is async-signal-safe.
 */
int nu_frame_enlist_thread(void);

/*
 * Calls @body, which runs handlers, in @frame, where an abandoned call must have been closed.
 * Returns false if the thread cannot be enlisted.
 */
bool nu_frame_call(struct frame *frame, void (*body)(void *argument), void *argument);

/* Whether a call in @frame has begun and has not returned. */
static inline bool frame_is_open(const struct frame *frame)
{
	return LOAD(frame->canary, relaxed);
}

/* Whether @frame has an open call that a handler has jumped out of, and so will never return. */
bool nu_frame_is_abandoned(const struct frame *frame);

/* Forgets an abandoned call. */
static inline void frame_close(struct frame *frame)
{
	STORE(frame->canary, NULL, relaxed);
}

/* Whether this thread is inside a call in any frame. One that it has jumped out of is forgotten. */
bool nu_frame_is_inside_any(void);

/*
 * Blocks until the threads that are in @frame now have left it, and those that are in the frames of
 * several members. So call it only after nu_frame_is_inside_any() has said no, or it could wait for
 * itself. In a child, the parent's other threads do not count.
 */
void nu_frame_wait(const struct frame *frame);

#endif
