/*
 * fifo.c: the latch that is a byte in the slot's FIFO, or in the pipe that is its doorbell.
 *
 * No fd here blocks, and a waker holds a reading end too, so a write raises no SIGPIPE.
 */
#include <unistd.h>

#include "latch/fifo_file.h"
#include "latch/pollable.h"

static void fifo_drain(int fd)
{
	char bytes[256];

	while (read(fd, bytes, sizeof bytes) == sizeof bytes)
		continue;
}

static int open_own_fifo(struct sleeper *sleeper)
{
	const struct seat *seat = sleeper->seat;
	uint32_t inode = 0;
	int error =
		nu_fd_adopt(&sleeper->fd, nu_fifo_file_open_own(seat->bus, seat->index, &inode));

	/* [sleep] Relaxed: we arm after writing these, and a waker reads them after the arming. */
	STORE(seat->slot->target.fifo_inode, inode, relaxed);
	/* A waker that finds the FIFO unlinked borrows it from our process by this number. */
	STORE(seat->slot->target.fifo_fd, sleeper->fd.number, relaxed);
	return error;
}

static int use_doorbell(struct sleeper *sleeper)
{
	struct fd end = sleeper->seat->bus->doorbells.of_slot[sleeper->seat->index].read;

	if (nu_fd_check(end) < 0)
		return -EBADF;
	sleeper->fd = end;
	return 0;
}

static int fifo_open(struct sleeper *sleeper)
{
	const struct nudge_bus *bus = sleeper->seat->bus;
	int error = -ENOTSUP;

	if (bus->doorbells.kind == DOORBELLS_PIPE)
		error = use_doorbell(sleeper);
	else if (bus_is_named(bus))
		error = open_own_fifo(sleeper);
	if (!error)
		fifo_drain(sleeper->fd.number); /* the slot's last owner may have left bytes */
	return error;
}

static void fifo_close(struct sleeper *sleeper)
{
	/* A doorbell is the handle's, and stays open. */
	if (bus_is_named(sleeper->seat->bus))
		nu_fd_close(&sleeper->fd);
}

/* @fd may be a negative errno, which is returned. A full pipe is no failure: it is readable. */
static int write_byte(int fd)
{
	if (fd < 0)
		return fd;
	return write(fd, "", 1) < 0 && errno != EAGAIN ? -errno : 0;
}

/* Wakes through a new fd, which it then offers to the cache's @entry unless that is NULL. */
static int open_and_write(struct nudge_bus *bus, nudge_id id, uint32_t inode,
                          struct fifo_entry *entry)
{
	bool table_was_full = false;
	int fd;

	while (((fd = nu_fifo_file_open_theirs(bus, id, inode)) == -EMFILE || fd == -ENFILE) &&
	       nu_fifo_cache_make_room(&bus->fifos))
		table_was_full = true;
	int error = write_byte(fd);

	/* If the table was full, the cache's spare needs this place back. */
	if (fd >= 0 && entry && !table_was_full)
		nu_fifo_cache_keep(&bus->fifos, entry, fd);
	else if (fd >= 0)
		close(fd);
	nu_fifo_cache_restore_spare(&bus->fifos);
	return error;
}

static int fifo_wake(struct nudge_bus *bus, nudge_id id)
{
	uint32_t index = id_index(id);

	if (bus->doorbells.kind == DOORBELLS_PIPE)
		return write_byte(nu_fd_check(bus->doorbells.of_slot[index].write));
	if (!bus_is_named(bus))
		return -ENOTSUP;
	uint32_t inode = LOAD(bus->slots[index].target.fifo_inode, relaxed); /* [sleep] as above */
	struct fifo_entry *entry = nu_fifo_cache_try_lock(&bus->fifos, index);

	if (!entry)
		return open_and_write(bus, id, inode, NULL);
	int fd = nu_fifo_cache_find(&bus->fifos, entry, inode);
	int error = fd >= 0 ? write_byte(fd) : open_and_write(bus, id, inode, entry);

	nu_fifo_cache_unlock(entry);
	return error;
}

/* The member's own fd needs no open(), which would fail if the FIFO was removed with its bus. */
static int fifo_wake_self(const struct sleeper *sleeper)
{
	const struct seat *seat = sleeper->seat;

	if (bus_is_named(seat->bus))
		return write_byte(nu_fd_check(sleeper->fd));
	return fifo_wake(seat->bus, seat->id);
}

const struct latch nu_latch_fifo = {
	.open = fifo_open,
	.close = fifo_close,
	.wake = fifo_wake,
	.wake_self = fifo_wake_self,
	.block = nu_pollable_block,
	.drain = fifo_drain,
};
