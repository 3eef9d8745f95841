/*
 * fifo_cache.h: the FIFOs that a named bus's handle keeps open, so that it need not open one for
 * each wake-up.
 *
 * The fd table is the host's. So the cache takes only a small share of it, grows only while the
 * table is mostly empty, and gives way when it is full. Any thread may use the cache. One that
 * finds an entry in use, by another thread or an interrupted call, does without it and never waits.
 *
 * [fifo] An entry's `busy` is a lock: acquired to take it, released to give it up.
 */
#ifndef NUDGE_BUS_FIFO_CACHE_H
#define NUDGE_BUS_FIFO_CACHE_H

#include "base/atomics.h"
#include "os/fd.h"
#include "os/file_id.h"

/* Whoever has set `busy` has the rest to itself. */
struct fifo_entry {
	atomic_bool busy;
	struct fd fd;
	struct file_id file;
};

struct fifo_cache {
	struct fifo_entry *of_slot;
	uint32_t slots;
	shared32 open; /* how many entries of `of_slot` have an fd; relaxed, and may overshoot */

	/* A copy of `filler` holds a place in the fd table, for a wake-up that finds it full. */
	struct fifo_entry spare;
	struct fd filler; /* stays the caller's */
};

/*
 * A cache is set up in two steps: the first takes the spare place, and the second makes the entries
 * once the number of @slots is known. The caller closes @cache even after a failure.
 */
int nu_fifo_cache_begin(struct fifo_cache *cache, struct fd filler);
int nu_fifo_cache_allocate(struct fifo_cache *cache, uint32_t slots);
void nu_fifo_cache_close(struct fifo_cache *cache);

/* The rest is async-signal-safe, but may change errno. */

/* Locks and returns the entry of slot @index, which must be below `slots`. NULL if it is busy. */
struct fifo_entry *nu_fifo_cache_try_lock(struct fifo_cache *cache, uint32_t index);
void nu_fifo_cache_unlock(struct fifo_entry *entry);

/* Returns the locked @entry's fd if it is still the FIFO @inode. Else empties it: -ENOENT. */
int nu_fifo_cache_find(struct fifo_cache *cache, struct fifo_entry *entry, uint32_t inode);

/* Puts a FIFO's @fd in the locked and empty @entry, or closes it if the host cannot spare it. */
void nu_fifo_cache_keep(struct fifo_cache *cache, struct fifo_entry *entry, int fd);

/* Closes one fd that the cache can do without. Returns false if it has none. */
bool nu_fifo_cache_make_room(struct fifo_cache *cache);

/* Takes the spare place back, if it was given up and one is free again. */
void nu_fifo_cache_restore_spare(struct fifo_cache *cache);

#endif
