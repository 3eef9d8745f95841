/* fifo_cache.c: which FIFOs stay open. */
#include "bus/fifo_cache.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/bits.h"

#define MAX_KEPT 256
#define SHARE_OF_LIMIT 32 /* a handle keeps at most one in so many of the process's fds */

int nu_fifo_cache_begin(struct fifo_cache *cache, struct fd filler)
{
	struct stat status;

	if (fstat(filler.number, &status))
		return -errno;
	cache->filler = filler;
	cache->spare.file = file_id_of(&status);
	return nu_fd_copy(&cache->spare.fd, filler);
}

int nu_fifo_cache_allocate(struct fifo_cache *cache, uint32_t slots)
{
	cache->of_slot = calloc(slots, sizeof *cache->of_slot);
	if (!cache->of_slot)
		return -ENOMEM;
	cache->slots = slots;
	return 0;
}

/*
 * The fd is checked by its inode, and not by its brand alone: the host may have closed it, and
 * another of our fds that got the same number could have the same brand.
 */
static bool is_intact(const struct fifo_entry *entry, struct stat *status)
{
	return fd_exists(entry->fd) && !fstat(entry->fd.number, status) &&
	       file_id_equal(file_id_of(status), entry->file);
}

static void empty(struct fifo_entry *entry)
{
	struct stat status;

	if (is_intact(entry, &status))
		nu_fd_close(&entry->fd);
	entry->fd = NO_FD;
}

void nu_fifo_cache_close(struct fifo_cache *cache)
{
	for (uint32_t i = 0; i < cache->slots; i++)
		empty(&cache->of_slot[i]);
	empty(&cache->spare);
	free(cache->of_slot);
}

static bool try_lock(struct fifo_entry *entry)
{
	return !EXCHANGE(entry->busy, true, acquire); /* [fifo] */
}

struct fifo_entry *nu_fifo_cache_try_lock(struct fifo_cache *cache, uint32_t index)
{
	assert(index < cache->slots);
	return try_lock(&cache->of_slot[index]) ? &cache->of_slot[index] : NULL;
}

void nu_fifo_cache_unlock(struct fifo_entry *entry)
{
	STORE(entry->busy, false, release); /* [fifo] */
}

int nu_fifo_cache_find(struct fifo_cache *cache, struct fifo_entry *entry, uint32_t inode)
{
	struct stat status;

	if (!fd_exists(entry->fd))
		return -ENOENT;
	if (is_intact(entry, &status) && S_ISFIFO(status.st_mode) &&
	    (uint32_t)status.st_ino == inode)
		return entry->fd.number;
	empty(entry);
	FETCH_ADD(cache->open, -1, relaxed);
	return -ENOENT;
}

/* A new @fd has the lowest free number, which is thus a measure of how full the table is. */
static bool can_afford(const struct fifo_cache *cache, int fd)
{
	struct rlimit limit;

	return !getrlimit(RLIMIT_NOFILE, &limit) && (rlim_t)fd < limit.rlim_cur / 2 &&
	       LOAD(cache->open, relaxed) < min64(limit.rlim_cur / SHARE_OF_LIMIT, MAX_KEPT);
}

void nu_fifo_cache_keep(struct fifo_cache *cache, struct fifo_entry *entry, int fd)
{
	struct stat status;

	assert(LOAD(entry->busy, relaxed) && !fd_exists(entry->fd));
	if (!can_afford(cache, fd) || fstat(fd, &status)) {
		close(fd);
	} else if (!nu_fd_adopt(&entry->fd, fd)) {
		entry->file = file_id_of(&status);
		FETCH_ADD(cache->open, 1, relaxed);
	}
}

/* Closes @entry's fd. Returns false if it has none, or is busy. */
static bool give_up(struct fifo_entry *entry)
{
	if (!try_lock(entry))
		return false;
	bool had_one = fd_exists(entry->fd);

	empty(entry);
	nu_fifo_cache_unlock(entry);
	return had_one;
}

bool nu_fifo_cache_make_room(struct fifo_cache *cache)
{
	if (give_up(&cache->spare))
		return true;
	for (uint32_t i = 0; LOAD(cache->open, relaxed) && i < cache->slots; i++)
		if (give_up(&cache->of_slot[i])) {
			FETCH_ADD(cache->open, -1, relaxed);
			return true;
		}
	return false;
}

void nu_fifo_cache_restore_spare(struct fifo_cache *cache)
{
	if (!try_lock(&cache->spare))
		return;
	if (!fd_exists(cache->spare.fd))
		nu_fd_copy(&cache->spare.fd, cache->filler);
	nu_fifo_cache_unlock(&cache->spare);
}
