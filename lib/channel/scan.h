/*
 * scan.h: walking along the log to the batches that certain members may want, without copying.
 *
 * The log may let go of a record while it is looked at. So what a scan finds is a guess, until
 * tail is seen not to have passed the position where it began.
 */
#ifndef NUDGE_CHANNEL_SCAN_H
#define NUDGE_CHANNEL_SCAN_H

#include "channel/filter.h"

/* It lives on one call's stack. That fills in the first group of fields, and zeroes the rest. */
struct scan {
	const struct nudge_bus *bus;
	uint64_t next, end;       /* the positions that are still to be looked at */
	struct question question; /* its answer is who may want the batch that was found */
	const uint64_t *members;  /* a bitset like that answer: those whose batches are sought */
	struct regions regions;   /* all of theirs */

	/* The batch that was found. */
	uint64_t position;
	const struct record *record;
	uint32_t size;
	bool is_wanted; /* the answer has one of `members` */
};

/* Finds the next batch. Returns false at the end. */
bool nu_scan_next(struct scan *scan);

/* A scan for just one member. It points into itself, so it must not be copied. */
struct single_scan {
	struct scan scan;
	uint64_t member, answer;
};

void nu_scan_begin_single(struct single_scan *single, const struct nudge_bus *bus, uint32_t index,
                          uint64_t from, uint64_t end);

#endif
