/*
 * saver.h: moving the batch at tail from the log to the backlog, whose format is in ../backlog.h.
 *
 * A saver writes the pieces where nobody looks, shows them, and then raises tail past the batch.
 * Publishers may race to do so, and none waits for another. The one that raises tail has won, and
 * the others take their pieces back. So a batch is stored twice only if a saver dies or stops.
 */
#ifndef NUDGE_CHANNEL_WRITE_SAVER_H
#define NUDGE_CHANNEL_WRITE_SAVER_H

#include "bus/record.h"
#include "bus/seat.h"

/* A batch that is to be saved. */
struct unread {
	uint64_t position;
	const struct record *record;
	uint32_t size;

	/* Who may want it and has yet to read it: a bitset, of which only a range is not 0. */
	const uint64_t *members;
	uint32_t first, words; /* that range, in words */
	uint32_t slowest;      /* the slot of the one whose cursor is furthest back */
};

enum saving {
	SAVED,
	OVERTAKEN, /* somebody else has raised tail */
	NO_ROOM    /* the backlog has no block to spare */
};

/* Saves @batch, which the caller has seen at tail, and raises tail past it. */
enum saving nu_saver_save(const struct seat *seat, const struct unread *batch);

#endif
