/*
 * keeper.h: the background worker that looks after the bus. No notification passes through it. It
 * publishes the gaps that no backend can: after a start, on a new bus, and after a commit.
 */
#ifndef PG_NUDGE_KEEPER_H
#define PG_NUDGE_KEEPER_H

void keeper_register(void);
/* Wait until it has published the gaps of this start, and return the epoch. May raise an error. */
uint32 keeper_await(void);
/* Have it publish a gap for this backend's database. Neither waits nor fails. */
void keeper_owe_gap(void);

#endif
