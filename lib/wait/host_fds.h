/* host_fds.h: the host's fds in a wait set. */
#ifndef NUDGE_WAIT_HOST_FDS_H
#define NUDGE_WAIT_HOST_FDS_H

#include <stddef.h>

#include "os/poller.h"
#include "wait/events.h"

/* The poller has been told of exactly the fds whose entries are not NOT_ADDED. */
struct host_fds {
	struct fd poller;        /* borrowed from the wait set, which closes it */
	struct host_fd *entries; /* by the fd's number */
	size_t capacity;
};

/* nudge_waitset_add(), _change() and _remove(). */
int nu_host_fds_add(struct host_fds *fds, int fd, uint32_t events, void *data);
int nu_host_fds_change(struct host_fds *fds, int fd, uint32_t events, void *data);
int nu_host_fds_remove(struct host_fds *fds, int fd);

/* It leaves the poller alone, so a child may call it. */
void nu_host_fds_free(struct host_fds *fds);

/* Puts what the poller found @ready among the @events, which have room for one more. */
void nu_host_fds_report(struct host_fds *fds, const struct ready *ready, struct events *events);

#endif
