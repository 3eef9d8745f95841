/* layout.h: from a bus's options to its header, and from a header to the place of each part. */
#ifndef NUDGE_BUS_LAYOUT_H
#define NUDGE_BUS_LAYOUT_H

#include "bus/segment.h"

/* What follows from the limits. Every process works it out for itself, and gets the same. */
struct layout {
	uint32_t words;       /* in a bitmap of slots, or a row of the filter */
	uint32_t key_rows;    /* in each region of the filter, for subscriptions: a power of two */
	uint32_t parent_rows; /* after the key rows, for the keys' parents: a power of two */
	uint32_t log_shift;   /* the log has 2^log_shift entries */
	uint32_t max_record;  /* bytes */
	uint32_t small_blocks, backlog_blocks;
	uint32_t span_blocks; /* blocks for the largest record, or 0 if it fits one small block */
	size_t bitmap_size;
	uint32_t queues, queue_cells, max_job; /* the limits on jobs, with the defaults filled in */
	uint32_t cell_size;

	/* Offsets in the segment. */
	size_t slots, bitmaps, allowances, log, labels, readers, filter, blocks;
	size_t queue_heads, crews, cell_words, cells;
	size_t size;     /* of the whole segment */
	size_t reserved; /* bytes that a named bus stores at once: up to 8 MiB into the backlog */
};

/*
 * Reads the host's @given options into @options, and fills in a new bus's @header from them. It
 * calls nu_process_start() for its caller.
 */
int nu_layout_new_header(const struct nudge_bus_options *given, uint32_t allowed_flags,
                         struct nudge_bus_options *options, struct header *header);

/*
 * Checks @header and lays its segment out. @size is how many bytes there were to read it from,
 * which may be too few. @header must be a private copy, or another process could change it after
 * the check. The caller sees that the whole segment has the layout's `size`.
 *
 * Gives -EPROTO if it is no bus, -EPROTONOSUPPORT for another format, -ERANGE if the header is cut
 * short, and -EBADMSG for bad limits.
 */
int nu_layout_from_header(const struct header *header, size_t size, struct layout *layout);

#endif
