/* peer.c: finds a client's address and, if it is on this machine, its user. */
#include "access/peer.h"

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
