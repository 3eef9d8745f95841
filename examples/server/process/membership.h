/* membership.h: how the supervisor and each worker join the bus, and hear of signals there. */
#ifndef SERVER_MEMBERSHIP_H
#define SERVER_MEMBERSHIP_H

#include "process/server.h"

enum role {
	SUPERVISOR,
	WORKER
};

/* A process's place on the bus, and what it waits on. */
struct membership {
	struct nudge_member *me;
	struct nudge_waitset *set;
};

/*
 * Join the bus, and unblock SIGTERM, SIGINT, SIGHUP and SIGCHLD, which from then on arrive as
 * reasons. Returns 0, or a negative errno that it has logged.
 */
int membership_begin(struct membership *membership, const struct server *server, enum role role);
/* Block those signals again, and leave the bus. */
void membership_end(struct membership *membership);
/* Block or unblock those four signals. */
void block_signals(bool block);
/* Whether this process has had SIGTERM or SIGINT. */
bool told_to_stop(void);
/* Whether the supervisor has had SIGHUP since it last asked. */
bool told_to_reload(void);

#endif
