/* membership.h: how the supervisor and each worker join the bus, and hear of signals there. */
#ifndef SERVER_MEMBERSHIP_H
#define SERVER_MEMBERSHIP_H

#include "base/config.h"
#include "process/roster.h"

/* What every process of the server inherits. */
struct server {
	const struct config *config;
	struct nudge_bus *bus;
	int latch;
	struct roster *roster;
	nudge_id supervisor;
	int lifeline; /* a pipe that ends when the supervisor does */
};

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
 * Join the bus. From then on SIGTERM, SIGINT and SIGCHLD, once unblocked, arrive as
 * reasons. Returns a negative errno, having logged it.
 */
int membership_begin(struct membership *membership, const struct server *server, enum role role);
/* Blocks those signals again. */
void membership_end(struct membership *membership);
void block_signals(bool block);
/* Whether this process has had SIGTERM or SIGINT. */
bool told_to_stop(void);

#endif
