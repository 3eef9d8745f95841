/*
 * connect_options.c: sets credentials, TLS and timeouts. Each attempt has options of its own, since
 * libnats forgets the certificates when the expected name changes while an old connection still
 * refers to them.
 */
#include "nats/connect_options.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/log.h"

static const char *culprit; /* the setting that libnats was last given, to name in an error */

const char *explain_status(natsStatus status)
{
	const char *text = nats_GetLastError(NULL);

	return text && *text ? text : natsStatus_GetText(status);
}

static natsStatus set_tls(natsOptions *options, const struct config *config, const char *name)
{
	natsStatus status = NATS_OK;

	culprit = "TLS";
	/* Left to itself, libnats 3.4 would send the password in the clear to a tls:// URL. */
	if (config->ca || config->cert || servers_want_tls())
		status = natsOptions_SetSecure(options, true);
	if (status == NATS_OK && name)
		status = natsOptions_SetExpectedHostname(options, name);
	if (status == NATS_OK && config->ca) {
		culprit = "--tls-ca";
		status = natsOptions_LoadCATrustedCertificates(options, config->ca);
	}
	if (status == NATS_OK && config->cert) {
		culprit = "--tls-cert and --tls-key";
		status = natsOptions_LoadCertificatesChain(options, config->cert, config->key);
	}
	return status;
}

static natsStatus set_credentials(natsOptions *options, const struct config *config)
{
	natsStatus status =
		natsOptions_SetUserInfo(options, getenv("NATS_USER"), getenv("NATS_PASSWORD"));

	culprit = "the credentials";
	if (status == NATS_OK)
		status = natsOptions_SetToken(options, getenv("NATS_TOKEN"));
	if (status == NATS_OK && config->creds)
		status = natsOptions_SetUserCredentialsFromFiles(options, config->creds, NULL);
	return status;
}

static void set_behaviour(natsOptions *options, int64_t timeout_ms)
{
	natsOptions_SetName(options, "nudge-bridge");
	natsOptions_SetAllowReconnect(options, false); /* link.c does that, with gaps */
	natsOptions_SetNoEcho(options, true);
	natsOptions_SetSendAsap(options, true); /* the outbox has gathered all that is ready */
	natsOptions_SetTimeout(options, timeout_ms);
	natsOptions_SetWriteDeadline(options, timeout_ms);
	natsOptions_SetPingInterval(options, timeout_ms / 3);
	natsOptions_SetMaxPingsOut(options, 2);
}

natsStatus connect_options_create(natsOptions **options, const struct config *config,
                                  const struct target *target)
{
	natsStatus status = natsOptions_Create(options);

	culprit = "libnats";
	if (status == NATS_OK)
		status = natsOptions_SetURL(*options, target->url);
	if (status == NATS_OK)
		status = set_tls(*options, config, target->name);
	if (status == NATS_OK)
		status = set_credentials(*options, config);
	if (status == NATS_OK)
		set_behaviour(*options, config->timeout / MILLISECOND);
	return status;
}

void connect_options_check(const struct config *config)
{
	natsOptions *options = NULL;
	struct target target;

	if (!config->cert != !config->key)
		die(EXIT_USAGE, "--tls-cert and --tls-key need each other");
	/* libnats would not open the file until a server asked for it. */
	if (config->creds && access(config->creds, R_OK) < 0)
		die(EXIT_USAGE, "cannot read the file of --creds: %s", strerror(errno));
	servers_target(0, &target);

	natsStatus status = connect_options_create(&options, config, &target);

	if (status != NATS_OK)
		die(EXIT_USAGE, "cannot use %s: %s", culprit, explain_status(status));
	natsOptions_Destroy(options);
}
