/* fifo_file.c: naming, making and opening a slot's FIFO. */
#include "latch/fifo_file.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bus/named/directory.h"
#include "bus/slot.h"
#include "bus/ticket.h"
#include "os/files.h"

#define NAME_SIZE 48

/* By hand, since snprintf() is not async-signal-safe. */
static char *write_hex(char *to, uint64_t value, int digits)
{
	while (digits--)
		*to++ = "0123456789abcdef"[value >> 4 * digits & 15];
	return to;
}

/* The nonce in the name keeps a new bus at the same path off these files. */
static void write_name(const struct nudge_bus *bus, uint32_t index, const char *suffix,
                       char name[NAME_SIZE])
{
	name = write_hex(stpcpy(name, FIFO_PREFIX), bus->nonce, 16);
	stpcpy(write_hex(stpcpy(name, "."), index, 4), suffix);
}

/*
 * Returns @fd and tells its @inode if it is a FIFO, or else closes it and gives -ENOENT. @fd may be
 * a negative errno, which is returned.
 */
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

/* The same, for an @fd that must be the FIFO @inode. */
static int expect(int fd, uint32_t inode)
{
	uint32_t found = 0;

	fd = identify(fd, &found);
	if (fd < 0 || found == inode)
		return fd;
	close(fd);
	return -ENOENT;
}

static int open_in(int directory, const char *name)
{
	int fd = openat(directory, name, O_RDWR | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

static int open_by_name(const struct nudge_bus *bus, uint32_t index)
{
	int directory = nu_fd_check(bus->directory);
	char name[NAME_SIZE];

	write_name(bus, index, "", name);
	return directory < 0 ? directory : open_in(directory, name);
}

/*
 * Gives the FIFO @fd the owner and group of the @segment. It does so only if that is needed,
 * because systemd's usual seccomp policy kills a process that calls chown().
 */
static int match_owner(int fd, const struct stat *segment)
{
	struct stat fifo;

	if (fstat(fd, &fifo))
		return -errno;
	uid_t owner = geteuid() ? fifo.st_uid : segment->st_uid; /* only root may change it */
	bool group_matters = segment->st_mode & 066;

	if (fifo.st_uid == owner && (fifo.st_gid == segment->st_gid || !group_matters))
		return 0;
	if (!fchown(fd, owner, segment->st_gid))
		return 0;
	/* We may not give it those. It keeps ours, and a waker that cannot open it is told so. */
	return errno == EPERM || errno == EINVAL ? 0 : -errno;
}

/*
 * Makes the FIFO @draft as open to others as the @segment is. It goes through an fd, because
 * another user of the bus could put a link to some file of ours in the draft's place.
 */
static int match_access(int directory, const char *draft, const struct stat *segment)
{
	uint32_t inode;
	int fd = identify(open_in(directory, draft), &inode);

	if (fd < 0)
		return fd;
	int error = match_owner(fd, segment);

	if (!error && fchmod(fd, segment->st_mode & 0666))
		error = -errno;
	close(fd);
	return error;
}

/* The FIFO gets the segment's mode and group before it gets its name: we may die at any step. */
static int create(const struct nudge_bus *bus, uint32_t index)
{
	int directory = bus->directory.number; /* open_by_name() has just checked it */
	char draft[NAME_SIZE], name[NAME_SIZE];
	struct stat segment;

	write_name(bus, index, ".draft", draft);
	write_name(bus, index, "", name);
	unlinkat(directory, draft, 0);
	if (fstat(nu_fd_check(bus->file.fd), &segment))
		return -errno;
	int error = nu_files_make_fifo(directory, draft);

	if (!error)
		error = match_access(directory, draft, &segment);
	if (!error && renameat(directory, draft, directory, name))
		error = -errno;
	return error;
}

int nu_fifo_file_open_own(const struct nudge_bus *bus, uint32_t index, uint32_t *inode)
{
	int fd = identify(open_by_name(bus, index), inode);

	if (fd != -ENOENT)
		return fd;
	int error = create(bus, index);

	return error ? error : identify(open_by_name(bus, index), inode);
}

int nu_fifo_file_open_theirs(struct nudge_bus *bus, nudge_id id, uint32_t inode)
{
	int fd = expect(open_by_name(bus, id_index(id)), inode);

	if (fd != -ENOENT)
		return fd;
	/* The bus was removed under its members, but the sleeper's own fd may still be open. */
	pid_t pid = nu_ticket_checked_pid(bus, id);
	int theirs = LOAD(slot_of(bus, id)->target.fifo_fd, relaxed); /* [sleep] as in fifo.c */

	return pid < 0 ? pid : expect(nu_files_borrow_fifo(pid, theirs, inode), inode);
}
