/* SPDX-License-Identifier: MIT */
/*
 * checker.h: judges the actors' journals, from their first event to their last.
 *
 * What the witness heard is the history. It must hold every accepted batch whole, once and in its
 * author's order, and no refused one. Every other reader must have heard exactly the part of the
 * history that it subscribed to, except what its dropping excuses. The gap for a batch that died
 * prepared is part of the history: see gap_checker.h. One process does the checking.
 */
#ifndef CHECKER_H
#define CHECKER_H

#include "duties.h"

/* Check what the journals have gained, and fail on anything lost, repeated or out of order. */
void check_journals(void);

/* Return: what @actor has been sent and has not acted on, in words, or NULL. */
const char *undelivered(int actor);

/* Return: that, or what it still waits for from others, or NULL. */
const char *unfinished(int actor);

struct tally {
	uint64_t batches, deliveries, gaps, died_prepared;
};

struct tally checked_so_far(void);

#endif
