/*
 * servers.h: the servers of --nats and those that their cluster has named, in the order in which to
 * try them.
 */
#ifndef BRIDGE_SERVERS_H
#define BRIDGE_SERVERS_H

#include <nats/nats.h>

#include "bridge.h"

struct target {
	const char *url;  /* with any credentials; valid until the next servers_ call */
	const char *name; /* that its certificate must have, or NULL for the host of the URL */
};

/* Takes @list apart in place, or dies. */
void servers_parse(char *list);
/* Whether a URL starts with tls://. */
bool servers_want_tls(void);
/* Fills in the target of a round's attempt number @attempt, from 0. False after the last. */
bool servers_target(int attempt, struct target *target);
/* Notes the cluster's other servers, as @connection, made in @attempt, has heard of them. */
void servers_learn(int attempt, natsConnection *connection);
/* The host and port of @url, without credentials. */
const char *host_of(const char *url);

#endif
