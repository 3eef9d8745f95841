/* host_fds.c: what is wanted of each fd, and the events that are made of that. */
#include "wait/host_fds.h"

#include <errno.h>
#include <stdlib.h>

#include "base/bits.h"

struct host_fd {
	void *data;
	uint32_t events;   /* that are wanted, or NOT_ADDED */
	uint32_t reported; /* its index among the host's events, if the event there is its own */
};

static struct host_fd *find(const struct host_fds *fds, int fd)
{
	if ((size_t)fd >= fds->capacity || fds->entries[fd].events == NOT_ADDED)
		return NULL;
	return &fds->entries[fd];
}

static int grow_to_hold(struct host_fds *fds, int fd)
{
	if ((size_t)fd < fds->capacity)
		return 0;
	size_t capacity = max64(2 * fds->capacity, (size_t)fd + 1);
	struct host_fd *entries = realloc(fds->entries, capacity * sizeof *entries);

	if (!entries)
		return -ENOMEM;
	while (fds->capacity < capacity)
		entries[fds->capacity++] = (struct host_fd){.events = NOT_ADDED};
	fds->entries = entries;
	return 0;
}

/* The kernel is asked first, so that a number that is no fd cannot make the table grow. */
int nu_host_fds_add(struct host_fds *fds, int fd, uint32_t events, void *data)
{
	if (find(fds, fd))
		return -EEXIST;
	int error = fd < 0 ? -EBADF : nu_poller_set(fds->poller, fd, NOT_ADDED, events);

	if (error)
		return error;
	error = grow_to_hold(fds, fd);
	if (error)
		nu_poller_set(fds->poller, fd, events, NOT_ADDED);
	else
		fds->entries[fd] = (struct host_fd){data, events, 0};
	return error;
}

int nu_host_fds_change(struct host_fds *fds, int fd, uint32_t events, void *data)
{
	struct host_fd *entry = find(fds, fd);
	int error = 0;

	if (!entry)
		return -ENOENT;
	if (events != entry->events)
		error = nu_poller_set(fds->poller, fd, entry->events, events);
	if (!error)
		*entry = (struct host_fd){data, events, 0};
	return error;
}

int nu_host_fds_remove(struct host_fds *fds, int fd)
{
	struct host_fd *entry = find(fds, fd);

	if (!entry)
		return -ENOENT;
	/* This fails only if the fd was closed, and then the kernel has forgotten it already. */
	nu_poller_set(fds->poller, fd, entry->events, NOT_ADDED);
	entry->events = NOT_ADDED;
	return 0;
}

void nu_host_fds_free(struct host_fds *fds)
{
	free(fds->entries);
}

/* Each fd gets just one event, since the host may close it on seeing the first. */
void nu_host_fds_report(struct host_fds *fds, const struct ready *ready, struct events *events)
{
	struct host_fd *entry = find(fds, ready->number);

	if (!entry)
		return;
	/* `reported` may be left from an earlier wait, and then the fd has no event yet. */
	if (entry->reported >= (uint32_t)events->count ||
	    events->array[entry->reported].fd != ready->number) {
		entry->reported = (uint32_t)events->count;
		events_add(events, (struct nudge_event){.data = entry->data, .fd = ready->number});
	}
	struct nudge_event *event = &events->array[entry->reported];

	event->events |= ready->events;
	/* An empty pipe with no writer is at its end, though epoll does not call it readable. */
	if (ready->events & NUDGE_HANGUP)
		event->events |= entry->events & NUDGE_READABLE;
}
