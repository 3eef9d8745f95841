/*
 * bus.h: a handle, which is one process's view of a segment.
 *
 * Any number of threads share a handle. It is constant once made, but for its FIFO cache and its
 * three hints. The sizes in it are the process's own checked copies, so whatever happens to the
 * segment, an index below them is in bounds.
 */
#ifndef NUDGE_BUS_BUS_H
#define NUDGE_BUS_BUS_H

#include "base/bits.h"
#include "bus/doorbells.h"
#include "bus/fifo_cache.h"
#include "bus/layout.h"
#include "os/lock_file.h"

/* An array of blocks, each with a label: see channel/block.h. */
struct pool {
	struct label *labels;
	char *data;
	uint32_t count;
	uint32_t span;   /* the pool is cut into spans of so many blocks; a record lies in one */
	uint32_t window; /* how many unlocked blocks a search considers */
};

/* Where the log is: see channel/log.h. */
struct log {
	shared64 *entries;
	uint64_t size; /* in entries: 2^shift */
	uint32_t shift;
	uint32_t max_record;
	const char *records; /* the small pool and the large one */
	size_t records_size;
};

struct nudge_bus {
	struct slot *slots;
	struct limits limits;
	struct layout layout;
	struct header *header;
	shared64 *bitmaps[BITMAPS];
	shared64 *allowances; /* a word for each slot: channel/write/allowance.h */
	struct log log;
	shared64 *readers; /* a bitmap for each block of the backlog: channel/backlog.h */
	shared64 *filter;
	struct pool small, large, backlog; /* adjacent, in this order */

	uint64_t nonce, pid_space; /* as in the header */
	bool mapped;               /* the segment is ours to unmap, and not the host's */
	struct lock_file file;
	struct doorbells doorbells;

	/* Hints that save work. They are relaxed, since each is whole by itself. */
	shared64 own_ticket;   /* ticket.c */
	shared64 last_probe;   /* ticket.c */
	shared64 skipped_tick; /* a tick whose patrol we leave to other handles: reap/patrol.c */

	/* A named bus only. */
	struct fd directory;
	char *segment_path;  /* absolute, or "" if that could not be found */
	struct file_id root; /* what "/" was when segment_path was resolved */
	struct fifo_cache fifos;
};

/* Allocates a handle that has no segment and no fds yet, and that nudge_bus_close() can free. */
struct nudge_bus *nu_bus_allocate(void);

/* Points @bus at the segment in @memory. @header is the checked copy that @layout came from. */
void nu_bus_set_segment(struct nudge_bus *bus, void *memory, const struct header *header,
                        const struct layout *layout);

/* Puts @bus in @result, or closes it if there was an @error in making it. Returns @error. */
int nu_bus_finish(struct nudge_bus *bus, int error, struct nudge_bus **result);

static inline bool bus_is_named(const struct nudge_bus *bus)
{
	return fd_exists(bus->directory);
}

/* Whether the handle can hold lifelines and probe them. One attached with no origin cannot. */
static inline bool bus_has_lifelines(const struct nudge_bus *bus)
{
	return fd_exists(bus->file.fd);
}

/* [slot] A joiner raises this before its claim, so a scan that stops here misses no member. */
static inline uint32_t bus_slots_used(const struct nudge_bus *bus)
{
	return min64(LOAD(bus->header->slots_used, seq_cst), bus->limits.members);
}

/* The same, in words of a bitmap. */
static inline uint32_t bus_words_used(const struct nudge_bus *bus)
{
	return divide_up(bus_slots_used(bus), 64);
}

/*
 * The bits in a bitmap's word @word that stand for slots. A damaged segment may have others set.
 * @word must be below `layout.words`.
 */
static inline uint64_t bus_slot_bits(const struct nudge_bus *bus, uint32_t word)
{
	return word < bus->limits.members / 64 ? UINT64_MAX : bit_of(bus->limits.members) - 1;
}

static inline void bus_skip_patrol(struct nudge_bus *bus, uint64_t tick)
{
	STORE(bus->skipped_tick, tick, relaxed);
}

static inline bool bus_skips_patrol(const struct nudge_bus *bus, uint64_t tick)
{
	return LOAD(bus->skipped_tick, relaxed) == tick;
}

#endif
