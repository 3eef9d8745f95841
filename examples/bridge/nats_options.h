/* SPDX-License-Identifier: MIT */
/*
 * nats_options.h: turns the configuration into libnats's options.
 */
#ifndef NATS_OPTIONS_H
#define NATS_OPTIONS_H

#include "bridge.h"

#include <nats/nats.h>

/* Dies if anything is wrong with @config. */
natsOptions *options_from(struct config *config);
/* Makes the cluster's other servers, as @connection has heard of them, candidates too. */
void options_learn_servers(natsOptions *options, natsConnection *connection);
/* The host and port of @url, without credentials. */
const char *host_of(const char *url);
/* What libnats says about the call on this thread that failed with @status. */
const char *explain(natsStatus status);

#endif
