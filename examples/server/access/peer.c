/* peer.c: finds a client's address and, if it is on this machine, its user. */
#include "access/peer.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "access/kernel.h"

static const char *identify(struct peer *peer, int fd)
{
	union address ours, theirs;

	if (address_of_socket(fd, &ours) && ours.any.sa_family == AF_UNIX) {
		peer->route = BY_UNIX_SOCKET;
		return kernel_unix_user(fd, &peer->uid);
	}
	if (!address_of_peer(fd, &theirs))
		return "it has closed its socket";
	address_host(&theirs, peer->host);
	peer->port = address_port(&theirs);
	if (!address_is_loopback(&theirs))
		return "it did not come from a loopback address";
	peer->route = BY_LOOPBACK;
	return kernel_loopback_user(fd, &ours, &theirs, &peer->uid);
}

void peer_identify(struct peer *peer, int fd)
{
	*peer = (struct peer){.route = BY_NETWORK};
	peer->unknown = identify(peer, fd);
	peer->owner = !peer->unknown && (peer->uid == 0 || peer->uid == geteuid());
}

void peer_origin(const struct peer *peer, char name[ORIGIN_SIZE])
{
	struct in6_addr address;

	if (!peer->unknown) {
		snprintf(name, ORIGIN_SIZE, "%lu", (unsigned long)peer->uid);
	} else if (peer->route != BY_NETWORK) {
		*name = '\0';
	} else if (inet_pton(AF_INET6, peer->host, &address) == 1) {
		memset(address.s6_addr + 8, 0, 8);
		inet_ntop(AF_INET6, &address, name, ORIGIN_SIZE);
	} else {
		memcpy(name, peer->host, ORIGIN_SIZE);
	}
}
