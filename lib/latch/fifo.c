/*
 * fifo.c: a byte in the slot's FIFO, or in its inherited pipe.
 *
 * A FIFO is made by the first owner that needs it and serves the later ones. Both sides open it
 * for reading and writing, which rules out SIGPIPE, ENXIO and POLLHUP. The slot holds its inode,
 * so nobody writes to a file that has been replaced.
 */
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "latch/latch.h"
#include "os/os.h"

#define NAME_SIZE 48
#define MAX_CACHED 256 /* fds that one handle keeps open; other FIFOs are opened for each wake */

static char *write_hex(char *to, uint64_t value, int digits)
{
	while (digits--)
		*to++ = "0123456789abcdef"[value >> 4 * digits & 15];
	return to;
}

/* The nonce keeps a new bus at the same path off these files. Async-signal-safe. */
static void fifo_name(const struct nudge_bus *bus, uint32_t index, const char *suffix,
                      char name[NAME_SIZE])
{
	name = write_hex(stpcpy(name, FIFO_PREFIX), bus->nonce, 16);
	stpcpy(write_hex(stpcpy(name, "."), index, 4), suffix);
}

/* Passes @fd on if it is a FIFO, and tells which. */
static int identify(int fd, uint32_t *inode)
{
	struct stat status;

	if (fd < 0)
		return fd;
	if (fstat(fd, &status) || !S_ISFIFO(status.st_mode)) {
		close(fd);
		return -ENOENT;
	}
	*inode = (uint32_t)status.st_ino;
	return fd;
}

static int open_by_name(const struct nudge_bus *bus, uint32_t index, uint32_t *inode)
{
	char name[NAME_SIZE];

	fifo_name(bus, index, "", name);
	int fd = openat(bus->file.directory, name, O_RDWR | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);

	return identify(fd < 0 ? -errno : fd, inode);
}

/* It gets the segment's mode and group, and then its name: we may die at any step. */
static int create(const struct nudge_bus *bus, uint32_t index)
{
	int directory = bus->file.directory;
	char draft[NAME_SIZE], name[NAME_SIZE];
	struct stat segment;

	fifo_name(bus, index, ".draft", draft);
	fifo_name(bus, index, "", name);
	unlinkat(directory, draft, 0);
	if (fstat(bus->file.fd, &segment) || mkfifoat(directory, draft, 0600))
		return -errno;
	/* Only root may give it away, and an outsider to the group got in by the mode alone. */
	if (fchownat(directory, draft, geteuid() ? (uid_t)-1 : segment.st_uid, segment.st_gid,
	             AT_SYMLINK_NOFOLLOW) &&
	    errno != EPERM && errno != EINVAL)
		return -errno;
	if (fchmodat(directory, draft, segment.st_mode & 0666, 0) ||
	    renameat(directory, draft, directory, name))
		return -errno;
	return 0;
}

static void fifo_drain(struct nudge_member *me)
{
	char bytes[256];

	while (read(me->sleeper.fd, bytes, sizeof bytes) == sizeof bytes)
		continue;
}

static int open_own(struct nudge_member *me)
{
	uint32_t inode = 0;
	int fd = open_by_name(me->bus, me->index, &inode);

	if (fd == -ENOENT) {
		int error = create(me->bus, me->index);

		fd = error ? error : open_by_name(me->bus, me->index, &inode);
	}
	/* [sleep] Arming publishes them. */
	STORE(me->slot->target.fifo_inode, inode, relaxed);
	STORE(me->slot->target.fifo_fd, fd, relaxed);
	return fd;
}

static int fifo_open(struct nudge_member *me)
{
	const struct nudge_bus *bus = me->bus;
	int fd = -ENOTSUP;

	if (bus->doorbell_kind == DOORBELLS_PIPE)
		fd = bus->doorbells[me->index].read;
	else if (bus->fifos)
		fd = open_own(me);
	if (fd < 0)
		return fd;
	me->sleeper.fd = fd;
	fifo_drain(me); /* of what the slot's last owner left */
	return 0;
}

static void fifo_close(struct nudge_member *me)
{
	if (me->bus->fifos)
		close(me->sleeper.fd);
}

/* A full pipe is readable, which is all that a wake is for. */
static int ring(int fd)
{
	return write(fd, "", 1) < 0 && errno != EAGAIN ? -errno : 0;
}

static int only_if(int fd, const uint32_t *found, uint32_t inode)
{
	if (fd < 0 || *found == inode)
		return fd;
	close(fd);
	return -ENOENT;
}

/* If the directory was deleted under us, the owner's own fd may still lead to its FIFO. */
static int open_theirs(struct nudge_bus *bus, nudge_id id, uint32_t inode)
{
	uint32_t found = 0;
	int fd = only_if(open_by_name(bus, id_index(id), &found), &found, inode);

	if (fd != -ENOENT)
		return fd;
	pid_t pid = nu_slot_pid(bus, id);
	int theirs = LOAD(bus->slots[id_index(id)].target.fifo_fd, relaxed); /* [sleep] */

	if (pid < 0)
		return pid;
	return only_if(identify(nu_os_borrow_fifo(pid, theirs, inode), &found), &found, inode);
}

/* A cached fd is never replaced, since another thread may be writing to it. */
static bool cache(struct nudge_bus *bus, uint32_t index, uint32_t inode, int fd)
{
	uint64_t none = 0;

	/* Relaxed: the count may overshoot. */
	if (LOAD(bus->fifos_open, relaxed) >= MAX_CACHED ||
	    !CAS(bus->fifos[index], none, (uint64_t)inode << 32 | (uint32_t)(fd + 1), seq_cst))
		return false;
	FETCH_ADD(bus->fifos_open, 1, relaxed);
	return true;
}

static int fifo_wake(struct nudge_bus *bus, nudge_id id)
{
	uint32_t index = id_index(id);

	if (bus->doorbell_kind == DOORBELLS_PIPE)
		return ring(bus->doorbells[index].write);
	if (!bus->fifos)
		return -ENOTSUP;
	uint32_t inode = LOAD(bus->slots[index].target.fifo_inode, relaxed); /* [sleep] */
	uint64_t cached = LOAD(bus->fifos[index], acquire); /* pairs with the CAS in cache() */

	if (cached && cached >> 32 == inode)
		return ring(cached_fifo_fd(cached));
	int fd = open_theirs(bus, id, inode);

	if (fd < 0)
		return fd;
	int error = ring(fd);

	if (!cache(bus, index, inode, fd))
		close(fd);
	return error;
}

const struct latch nu_latch_fifo = {
	.open = fifo_open,
	.close = fifo_close,
	.wake = fifo_wake,
	.block = nu_latch_poll,
	.drain = fifo_drain,
};
