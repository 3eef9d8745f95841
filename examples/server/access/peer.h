/* peer.h: who is at the other end of a client's socket, whatever the client says of itself. */
#ifndef SERVER_PEER_H
#define SERVER_PEER_H

#include <sys/types.h>

#include "access/address.h"

enum route {
	BY_NETWORK,
	BY_LOOPBACK,
	BY_UNIX_SOCKET
};

struct peer {
	enum route route;
	char host[INET6_ADDRSTRLEN]; /* empty on the Unix socket, or after a reset */
	unsigned port;               /* or 0 */
	const char *unknown; /* why its user cannot be known, or NULL if `uid` is that user */
	uid_t uid;
	bool owner;   /* it is the server's own user, or root */
	bool trusted; /* it needs no password, as gate_identify() has decided */
};

/* Fill in all but `trusted`. */
void peer_identify(struct peer *peer, int fd);

enum {
	ORIGIN_SIZE = INET6_ADDRSTRLEN
};

/*
 * Name what a client cannot cheaply have many of: its local user, its IPv4 address or its IPv6 /64.
 * All local clients whose user is unknown have one origin.
 */
void peer_origin(const struct peer *peer, char name[ORIGIN_SIZE]);

#endif
