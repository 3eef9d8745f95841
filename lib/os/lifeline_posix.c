/*
 * lifeline_posix.c: a POSIX record lock. These belong to the process, which cannot see its own
 * and loses them all by closing any fd of the file. So we list ours, and put off such closes.
 */
#include "os/lifeline.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/fork.h"

#define NO_TICKET UINT32_MAX
#define ANY_TICKET (UINT32_MAX - 1)

/* A lock, or with NO_TICKET an fd that waits to be closed. */
struct entry {
	struct entry *next;
	uint64_t incarnation;
	dev_t device;
	ino_t inode;
	uint32_t ticket;
	int fd;
};

static struct entry *entries; /* under nu_forks_hold() */

static struct entry describe(int fd, uint32_t ticket)
{
	struct stat status = {0};

	fstat(fd, &status);
	return (struct entry){NULL, nu_incarnation(), status.st_dev, status.st_ino, ticket, fd};
}

static bool we_hold(const struct entry *file, uint32_t ticket)
{
	for (const struct entry *e = entries; e; e = e->next)
		if (e->device == file->device && e->inode == file->inode &&
		    e->incarnation == file->incarnation && e->ticket != NO_TICKET &&
		    (ticket == ANY_TICKET || e->ticket == ticket))
			return true;
	return false;
}

static struct entry *remember(struct entry wanted)
{
	struct entry *entry = malloc(sizeof *entry);

	if (entry) {
		*entry = wanted;
		entry->next = entries;
		entries = entry;
	}
	return entry;
}

/* Forgets @dropped, and closes what was waiting for the last lock on its file to go. */
static void forget(struct entry *dropped)
{
	struct entry file = *dropped;

	dropped->ticket = NO_TICKET;
	bool last = !we_hold(&file, ANY_TICKET);

	for (struct entry **link = &entries, *e; (e = *link);) {
		bool closing = last && e != dropped && e->ticket == NO_TICKET &&
		               e->device == file.device && e->inode == file.inode;

		if (closing)
			close(e->fd);
		if (closing || e == dropped) {
			*link = e->next;
			free(e);
		} else {
			link = &e->next;
		}
	}
}

int nu_lifeline_hold(const struct lock_file *file, uint32_t ticket, void **lifeline)
{
	struct flock range = lifeline_range(ticket, getpid());

	nu_forks_hold();
	struct entry *entry = remember(describe(file->fd, ticket));
	int error = !entry ? -ENOMEM : fcntl(file->fd, F_SETLK, &range) ? -errno : 0;

	if (!error)
		*lifeline = entry;
	else if (entry)
		forget(entry);
	nu_forks_release();
	return error;
}

void nu_lifeline_drop(void *lifeline)
{
	struct entry *entry = lifeline;
	struct flock range = lifeline_range(entry->ticket, getpid());

	range.l_type = F_UNLCK;
	nu_forks_hold();
	fcntl(entry->fd, F_SETLK, &range);
	forget(entry);
	nu_forks_release();
}

bool nu_lifeline_held(const struct lock_file *file, uint32_t ticket, pid_t pid)
{
	struct flock range = lifeline_range(ticket, pid);

	if (pid == getpid() || fcntl(file->fd, F_GETLK, &range) || range.l_type != F_UNLCK)
		return true;
	if (pid != ANY_PID)
		return false;
	struct entry wanted = describe(file->fd, ticket);

	nu_forks_hold();
	bool ours = we_hold(&wanted, ticket);

	nu_forks_release();
	return ours;
}

void nu_lock_file_close(int fd)
{
	struct entry file = describe(fd, NO_TICKET);

	nu_forks_hold();
	if (we_hold(&file, ANY_TICKET))
		remember(
			file); /* out of memory, it stays open for good: better than looking dead */
	else
		close(fd);
	nu_forks_release();
}
