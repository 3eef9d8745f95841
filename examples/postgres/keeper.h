/*
 * keeper.h: the background worker that publishes the gaps which no backend can: after a start, on a
 * new bus, and for a backend that has committed and so may no longer wait or fail. No notification
 * passes through it.
 */
#ifndef PG_NUDGE_KEEPER_H
#define PG_NUDGE_KEEPER_H

/* For _PG_init(): have the postmaster start it, and start it again whenever it ends. */
void keeper_register(void);

/* The rest are for backends. */

/*
 * Wait until it has tried once to publish the gaps of this start, and return shared->era. Can be
 * cancelled, and raises an error after nudge.timeout.
 */
uint32 keeper_await(void);
/* Have it publish a gap for this backend's database. Neither waits nor fails. */
void keeper_owe_gap(void);

#endif
