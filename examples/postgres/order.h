/*
 * order.h: announces a transaction after any that it saw, with no lock around the commit.
 *
 * A transaction becomes visible, releases its locks, and only then is announced. In between,
 * another can read its changes and commit. So before it commits, each waits for those of its
 * database that are visible and not yet announced. That state lasts microseconds and follows the
 * flush: nobody waits for a transaction that is still flushing, since nobody can have seen it.
 *
 * A backend may be stopped in that state. It is then overtaken: the listeners get a gap, and the
 * others go on without it.
 */
#ifndef PG_NUDGE_ORDER_H
#define PG_NUDGE_ORDER_H

/*
 * Wait for the transactions that this one may have seen. Call it as a member, before the commit and
 * before order_enter(). A gap goes to @prefix. Can be cancelled, and may raise an error.
 */
void order_wait(const char *prefix);

/* The rest neither wait nor fail. */

/* This transaction has something to announce. Call it before anyone can see the transaction. */
void order_enter(void);
/* Whether others have gone on without it, so that it must not be announced any more. */
bool order_is_overtaken(void);
/* It has been announced, or never will be. Returns whether it was overtaken. */
bool order_leave(void);

#endif
