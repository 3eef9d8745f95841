/* servers.h: starts the server of one trial on a free loopback port. */
#ifndef BENCH_SERVERS_H
#define BENCH_SERVERS_H

#include "harness/scenario.h"

#define SERVER_ROLE "bench"

struct server_kind {
	/* Return: its port; or 0, and @outcome says why. */
	int (*start)(const struct server_kind *kind, int connections, struct outcome *outcome);

	/* For nudge-server. NULL leaves its default. */
	const char *workers;
	const char *latch;
	bool uncoalesced; /* the build that makes a system call for every wake-up */
	bool tls;         /* its clients use TLS */
};

/* From the command line, or NULL. */
extern const char *nudge_server_path, *postgres_directory;

int nudge_server_start(const struct server_kind *kind, int connections, struct outcome *outcome);
int postgres_start(const struct server_kind *kind, int connections, struct outcome *outcome);

#endif
