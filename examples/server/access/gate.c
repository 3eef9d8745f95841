/* gate.c: the rule of docs/access.md, and keeping every process's credentials the same. */
#include "access/gate.h"

#include <errno.h>

#include "access/bulletin.h"
#include "access/kernel.h"
#include "common/log.h"

/* == Loading == */

static bool make_identity(struct gate *gate)
{
	if (!gate->config->tls_cert)
		return true;
	gate->identity = tls_identity_create(&gate->credentials.chain, &gate->credentials.key);
	return gate->identity;
}

static bool load(struct gate *gate)
{
	return credentials_load(&gate->credentials, gate->config, &gate->secret) &&
	       make_identity(gate);
}

bool gate_open(struct gate *gate, const struct config *config)
{
	*gate = (struct gate){.config = config, .bulletin = bulletin_create()};
	if (!gate->bulletin || !(gate->guesses = guesses_create())) {
		log_line("cannot start: %s", strerror(errno));
		return false;
	}
	kernel_init();
	if (config->auth_file && !credentials_make_secret(config, &gate->secret))
		return false;
	if (!load(gate))
		return false;
	/* This only logs: there is no better one to keep, and some clients do not need it. */
	if (gate->identity)
		tls_identity_in_date(gate->identity);
	if (config->auth_file)
		log_line("users with a password: %zu", users_count(&gate->credentials.users));
	return true;
}

void gate_close(struct gate *gate)
{
	credentials_free(&gate->credentials);
	tls_identity_release(gate->identity);
}

static struct gate empty_copy(const struct gate *gate)
{
	struct gate copy = *gate;

	copy.credentials = (struct credentials){0};
	copy.identity = NULL;
	return copy;
}

static void replace_if(bool good, struct gate *gate, struct gate *fresh)
{
	gate_close(good ? gate : fresh);
	if (good)
		*gate = *fresh;
}

static bool post(struct gate *gate)
{
	struct buffer packed = {0};

	credentials_pack(&gate->credentials, &packed);

	bool posted = bulletin_post(gate->bulletin, &packed, &gate->edition);

	if (!posted)
		log_line("the users and certificates are too large to pass to the workers");
	wipe(&packed);
	return posted;
}

/* That the certificate in use has expired must not keep a password from being withdrawn. */
static bool certificate_may_replace(const struct gate *fresh, const struct gate *old)
{
	const struct buffer *chain = &fresh->credentials.chain, *in_use = &old->credentials.chain;

	return chain->size == 0 || tls_identity_in_date(fresh->identity) ||
	       (chain->size == in_use->size && memcmp(chain->data, in_use->data, chain->size) == 0);
}

void gate_reload(struct gate *gate)
{
	struct gate fresh = empty_copy(gate);
	bool good = load(&fresh) && certificate_may_replace(&fresh, gate) && post(&fresh);

	replace_if(good, gate, &fresh);
	if (good)
		log_line("reloaded; users with a password: %zu",
		         users_count(&gate->credentials.users));
	else
		log_line("not reloaded: the old users and certificate stay in use");
}

void gate_refresh(struct gate *gate)
{
	struct buffer packed = {0};

	if (bulletin_read(gate->bulletin, &packed, &gate->edition)) {
		struct gate fresh = empty_copy(gate);

		credentials_unpack(&fresh.credentials, packed.data);
		replace_if(make_identity(&fresh), gate, &fresh);
	}
	wipe(&packed);
}

/* == Judging == */

static bool is_allowed(const struct gate *gate, int fd, const struct peer *peer)
{
	const struct buffer *uids = &gate->credentials.uids, *gids = &gate->credentials.gids;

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
	bool tcp_is_open = gate->config->private_network && !gate->config->auth_file;

	gate_refresh(gate);
	peer_identify(peer, fd);
	peer->trusted = peer->owner || is_allowed(gate, fd, peer) ||
	                (tcp_is_open && peer->route != BY_UNIX_SOCKET);
}

static void explain_distrust(const struct peer *peer, struct error *error)
{
	if (peer->unknown)
		error_set(error, INVALID_AUTHORIZATION,
		          "cannot tell which user this client is, because %s: %sstart nudge-server "
		          "with --auth-file and give a password",
		          peer->unknown,
		          peer->route == BY_UNIX_SOCKET ? ""
		                                        : "use the socket of --socket-dir, or ");
	else
		error_set(
			error, INVALID_AUTHORIZATION,
			"local user %lu is not allowed: start nudge-server with --allow-user %lu, "
			"--allow-group or --auth-file",
			(unsigned long)peer->uid, (unsigned long)peer->uid);
}

enum verdict gate_judge(const struct gate *gate, const struct peer *peer, const char *user,
                        bool encrypted, struct error *error)
{
	if (peer->trusted)
		return users_find(&gate->credentials.users, user) ? ASK_PASSWORD : LET_IN;
	if (!gate->config->auth_file) {
		explain_distrust(peer, error);
		return REFUSE;
	}
	if (peer->route == BY_NETWORK && !encrypted && !gate->config->private_network) {
		error_set(error, INVALID_AUTHORIZATION,
		          "a client on the network must use TLS: connect with sslmode=verify-full");
		return REFUSE;
	}
	return ASK_PASSWORD;
}
