/*
 * lifeline.c: this process's lifelines, which are locks of two kinds.
 *
 * We prefer a private lock, on an open file of its own: see locks.h. Where that cannot be had, we
 * take a POSIX lock. Those belong to the process, which loses them by closing any fd of
 * the file, so we put off such closes. Outside Linux a probe does not find the process's own
 * POSIX locks either, so we note those in own_locks.c.
 */
#include "os/lifeline.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "os/fork.h"
#include "os/locks.h"
#include "os/own_locks.h"
#include "os/platform.h"

/*
 * The offset of a lifeline's byte:
 *
 *	61        31 30         0
 *	|  ticket   |    pid    |
 */
FIELD(OFFSET_PID, 0, 31);
FIELD(OFFSET_TICKET, FIELD_END(OFFSET_PID), TICKET_BITS);
_Static_assert(FIELD_END(OFFSET_TICKET) < 8 * sizeof(off_t), "every offset is a positive off_t");

/* An fd that cannot be closed while its file has our POSIX lock. */
struct postponed {
	struct postponed *next;
	struct fd fd;
};

struct lifeline {
	struct lifeline *next;
	uint64_t incarnation; /* of the process that holds it */
	struct file_id file;
	uint32_t ticket;
	uint32_t shares;             /* members and reapers that rely on it; it is dropped at 0 */
	struct anchor anchor;        /* keeps the lock held */
	struct own_lock *posix_lock; /* NULL if the lock is a private one */
	struct postponed *postponed;
};

static struct lifeline *lifelines; /* guarded by nu_fork_lock() */

/* The byte of @ticket and @pid, or with ANY_PID every byte that has that ticket. */
static struct flock range_of(short type, uint32_t ticket, pid_t pid)
{
	return (struct flock){
		.l_type = type,
		.l_whence = SEEK_SET,
		.l_start = (off_t)(FIELD_PUT(ticket, OFFSET_TICKET) | FIELD_PUT(pid, OFFSET_PID)),
		.l_len = pid == ANY_PID ? (off_t)FIELD_MAX(OFFSET_PID) + 1 : 1,
	};
}

/* This process's lifeline on @file, unless the host has dropped it by closing its fd. */
static struct lifeline *find(const struct lock_file *file)
{
	uint64_t self = nu_fork_incarnation();

	for (struct lifeline *l = lifelines; l; l = l->next)
		if (l->incarnation == self && file_id_equal(l->file, file->id) &&
		    (!fd_exists(l->anchor.fd) || nu_fd_check(l->anchor.fd) >= 0))
			return l;
	return NULL;
}

static void close_fds(struct lifeline *lifeline)
{
	nu_fd_close(&lifeline->anchor.fd);
	for (struct postponed *p = lifeline->postponed; p; p = p->next)
		nu_fd_close(&p->fd);
}

/* A child that kept its parent's fds would keep its parent looking alive. */
static void disown_inherited(void)
{
	for (struct lifeline *l = lifelines; l; l = l->next)
		if (l->incarnation != nu_fork_incarnation())
			close_fds(l);
}

/* Drops the lock, by letting go of its anchor. A child has not inherited the mapping. */
static void release(struct lifeline *lifeline)
{
	close_fds(lifeline);
	if (lifeline->anchor.mapping && lifeline->incarnation == nu_fork_incarnation())
		munmap(lifeline->anchor.mapping, 1);
	lifeline->anchor.mapping = NULL;
}

static int take_private_lock(const struct lock_file *file, struct lifeline *lifeline)
{
	/* A read lock, so that its fd can be read-only: a stray write must not reach the bus. */
	struct flock range = range_of(F_RDLCK, lifeline->ticket, getpid());
	int error = nu_lock_file_reopen(file, &lifeline->anchor.fd);

	if (error)
		return error;
	error = nu_locks_take_private(&range, &lifeline->anchor);
	/* Trust the lock only if we can find it in the way that others will look for it. */
	range.l_type = F_WRLCK;
	if (!error && (nu_locks_find(file->fd.number, &range) || range.l_type == F_UNLCK))
		error = -ENOLCK;
	if (error)
		release(lifeline);
	return error;
}

static int set_posix_lock(const struct lifeline *lifeline)
{
	struct flock range = range_of(F_WRLCK, lifeline->ticket, getpid());

	if (!fcntl(lifeline->anchor.fd.number, F_SETLK, &range))
		return 0;
	bool unsupported =
		errno == ENOLCK || errno == EINVAL || errno == ENOSYS || errno == EOPNOTSUPP;

	return unsupported ? -ENODEV : -errno;
}

/* The lock gets an fd of its own, and closing that is how we drop it. */
static int take_posix_lock(const struct lock_file *file, struct lifeline *lifeline)
{
	int error = nu_fd_copy(&lifeline->anchor.fd, file->fd);

	if (!error)
		error = set_posix_lock(lifeline);
	if (!error && !(lifeline->posix_lock = nu_own_locks_add(file->id, lifeline->ticket)))
		error = -ENOMEM;
	if (error)
		release(lifeline);
	return error;
}

static int make(const struct lock_file *file, uint32_t ticket, struct lifeline **result)
{
	static struct fork_hook hook = {.in_child = disown_inherited};
	struct lifeline *lifeline = malloc(sizeof *lifeline);

	if (!lifeline)
		return -ENOMEM;
	*lifeline = (struct lifeline){
		.next = lifelines,
		.incarnation = nu_fork_incarnation(),
		.file = file->id,
		.ticket = ticket,
	};
	nu_fork_add_hook(&hook);
	disown_inherited(); /* the hook does not run after a bare clone() */
	int error = HAVE_PRIVATE_LOCKS ? take_private_lock(file, lifeline) : -ENOTSUP;

	/* A private lock needs the file opened again, which fails after chroot or setuid. */
	if (error)
		error = take_posix_lock(file, lifeline);
	if (error)
		free(lifeline);
	else
		*result = lifelines = lifeline;
	return error;
}

int nu_lifeline_get(const struct lock_file *file, shared64 *tickets, struct lifeline **result)
{
	if (nu_fd_check(file->fd) < 0 || !nu_lock_file_is(file, file->fd.number))
		return -EBADF;
	nu_fork_lock();
	struct lifeline *lifeline = find(file);
	int error = 0;

	if (!lifeline) {
		/* Relaxed: a ticket only has to be unique. */
		uint32_t ticket = FETCH_ADD(*tickets, 1, relaxed) & FIELD_MAX(OFFSET_TICKET);

		error = make(file, ticket, &lifeline);
	} else if (lifeline->posix_lock) {
		/* The host may have dropped it, by closing an fd of its own for the file. */
		error = set_posix_lock(lifeline);
	}
	if (!error) {
		lifeline->shares++;
		*result = lifeline;
	}
	nu_fork_unlock();
	return error ? error : (int)lifeline->ticket;
}

static void forget(struct lifeline *lifeline)
{
	struct lifeline **link = &lifelines;

	while (*link != lifeline)
		link = &(*link)->next;
	*link = lifeline->next;
	if (lifeline->posix_lock)
		nu_own_locks_remove(lifeline->posix_lock);
	for (struct postponed *p = lifeline->postponed, *next; p; p = next) {
		next = p->next;
		free(p);
	}
	free(lifeline);
}

void nu_lifeline_drop(struct lifeline *lifeline)
{
	nu_fork_lock();
	assert(lifeline->shares);
	if (--lifeline->shares == 0) {
		release(lifeline);
		forget(lifeline);
	}
	nu_fork_unlock();
}

/* Whether we hold the lifeline ourselves, as a POSIX lock that a probe does not find. */
static bool is_our_posix_lock(const struct lock_file *file, uint32_t ticket, pid_t pid)
{
	return !HAVE_PRIVATE_LOCKS && (pid == ANY_PID || pid == getpid()) &&
	       nu_own_locks_have(file->id, ticket);
}

int nu_lifeline_probe(const struct lock_file *file, uint32_t ticket, pid_t pid)
{
	struct flock range = range_of(F_WRLCK, ticket, pid);
	int error = nu_locks_find(file->fd.number, &range);

	/* A lock on a single byte is taken for the lifeline, with no check of the fd. */
	if (!error && range.l_type != F_UNLCK && range.l_len == 1)
		return 1;
	/* Any other answer may be about a file that the host has opened under our fd's number. */
	if (!nu_lock_file_is(file, file->fd.number))
		return -EBADF;
	return error ? error : range.l_type != F_UNLCK || is_our_posix_lock(file, ticket, pid);
}

void nu_lifeline_close_file(struct lock_file *file)
{
	nu_fork_lock();
	struct lifeline *ours = find(file);

	if (ours && ours->posix_lock) {
		struct postponed *postponed = malloc(sizeof *postponed);

		/* With no memory the fd stays open for good, which is better than looking dead. */
		if (postponed) {
			*postponed = (struct postponed){ours->postponed, file->fd};
			ours->postponed = postponed;
		}
		file->fd = NO_FD;
	}
	nu_fd_close(&file->fd);
	nu_fork_unlock();
}
