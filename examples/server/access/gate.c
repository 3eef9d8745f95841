/* gate.c: decides from a peer's credentials whether it needs a password. */
#include "access/gate.h"

#include "access/kernel.h"
#include "access/local_users.h"

bool gate_open(struct gate *gate, const struct config *config)
{
	*gate = (struct gate){.config = config};
	kernel_init();
	return find_local_users(config, &gate->uids, &gate->gids);
}

void gate_close(struct gate *gate)
{
	buffer_free(&gate->uids);
	buffer_free(&gate->gids);
}

static bool is_allowed(const struct gate *gate, int fd, const struct peer *peer)
{
	const struct buffer *uids = &gate->uids, *gids = &gate->gids;

	for (size_t i = 0; !peer->unknown && i < uids->size / sizeof(uid_t); i++)
		if (((const uid_t *)uids->data)[i] == peer->uid)
			return true;
	for (size_t i = 0; peer->route == BY_UNIX_SOCKET && i < gids->size / sizeof(gid_t); i++)
		if (kernel_unix_has_group(fd, ((const gid_t *)gids->data)[i]))
			return true;
	return false;
}

void gate_identify(struct gate *gate, int fd, struct peer *peer)
{
	peer_identify(peer, fd);
	peer->trusted = peer->owner || is_allowed(gate, fd, peer) ||
	                (peer->route != BY_UNIX_SOCKET && gate->config->private_network);
}

bool gate_refuse(const struct peer *peer, struct error *error)
{
	if (!peer->unknown)
		return fail(error, INVALID_AUTHORIZATION,
		            "local user %lu is not allowed: start nudge-server with --allow-user "
		            "%lu or --allow-group",
		            (unsigned long)peer->uid, (unsigned long)peer->uid);
	return fail(error, INVALID_AUTHORIZATION,
	            "cannot tell which user this client is, because %s%s", peer->unknown,
	            peer->route == BY_UNIX_SOCKET ? ""
	                                          : ": connect to the Unix socket of --socket-dir");
}
