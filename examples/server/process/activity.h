/*
 * activity.h: what a client is doing, in shared memory. Only its worker writes this, and any
 * process may read it. Neither ever waits for the other, even if that is stopped or killed halfway.
 */
#ifndef SERVER_ACTIVITY_H
#define SERVER_ACTIVITY_H

#include <stdatomic.h>
#include <stdbool.h>

#include "access/peer.h"
#include "base/limits.h"

/* The part that seldom changes. */
struct profile {
	int pid, worker_pid;
	char user[MAX_SQL_NAME + 1], database[MAX_SQL_NAME + 1], application[MAX_SQL_NAME + 1];
	char host[INET6_ADDRSTRLEN]; /* as in struct peer */
	unsigned port;
	bool has_uid;
	uid_t uid;
	unsigned channel_count;
	char channels[256]; /* as many as fit */
};

enum client_state {
	IDLE,
	IN_TRANSACTION,
	IN_FAILED_TRANSACTION,
	COMMITTING, /* it waits for room on the bus */
};

/* Each is aligned so that no two workers write to one cache line. */
struct activity {
	_Alignas(64) _Atomic enum client_state state;
	atomic_size_t backlog, unsent; /* bytes in its listener's backlog, and in its output */
	atomic_uint version;           /* its lowest bit picks the profile that is whole */
	struct profile profiles[2];
};

void activity_write(struct activity *activity, const struct profile *profile);
void activity_read(const struct activity *activity, struct profile *profile);

static inline size_t activity_owed(const struct activity *activity)
{
	return activity->backlog + activity->unsent;
}

#endif
