/* config.h: what the command line chooses. */
#ifndef SERVER_CONFIG_H
#define SERVER_CONFIG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	MAX_REPEATS = 32
};

/* The values of an option that may be given several times. */
struct repeated {
	const char *values[MAX_REPEATS];
	unsigned count;
};

struct config {
	unsigned port;
	unsigned workers; /* 0 for one to each connection */
	unsigned max_connections;
	bool metrics; /* are served, at metrics_port */
	unsigned metrics_port;
	int latch;
	const char *socket_dir; /* or NULL */
	const char *bus;        /* the path of a named bus, or NULL */
	bool existing;          /* the bus is never created, and may be another user's */
	size_t max_backlog;     /* bytes */
	int64_t notify_timeout;
	int64_t stop_timeout;
	int64_t startup_timeout;

	struct repeated addresses; /* to listen at */
	struct repeated allowed_users, allowed_groups;
	const char *auth_file, *tls_cert, *tls_key; /* or NULL */
	bool private_network;                       /* it needs neither passwords nor TLS */
};

/* Whether each connection gets a process of its own, as in PostgreSQL. */
static inline bool forks_per_connection(const struct config *config)
{
	return config->workers == 0;
}

/* Whether the server may listen beyond loopback, and what to tell its user if not. */
static inline bool may_face_network(const struct config *config)
{
	return config->private_network || (config->auth_file && config->tls_cert);
}

#define NETWORK_NEEDS                                                                              \
	"is not a loopback address, so it needs --auth-file, --tls-cert and --tls-key; or "        \
	"--private-network, if nobody untrusted can reach it"

#endif
