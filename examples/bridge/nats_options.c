/* SPDX-License-Identifier: MIT */
/*
 * nats_options.c: servers, credentials and TLS.
 * libnats quotes a host or port that it cannot use, which in a mistyped URL is part of a password.
 * So URLs are checked here first, and a bad one is refused without being repeated.
 */
#include "nats_options.h"

#include <errno.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define MAX_SERVERS 64
#define URL_PATTERN "^((nats|tls)://(.*@)?|[^/]*@)?([a-z0-9._-]+|\\[[0-9a-f:.]+\\])(:[0-9]{1,5})?$"
#define BLANKS " \t\r\n"

static const char *servers[2 * MAX_SERVERS]; /* those given, then room for those discovered */
static int given;

const char *host_of(const char *url)
{
	const char *at = strrchr(url, '@'), *scheme = strstr(url, "://");

	if (at)
		return at + 1;
	return scheme ? scheme + 3 : url;
}

const char *explain(natsStatus status)
{
	const char *text = nats_GetLastError(NULL);

	return text && *text ? text : natsStatus_GetText(status);
}

static void check(natsStatus status, const char *what)
{
	if (status != NATS_OK)
		die(EXIT_USAGE, "cannot use %s: %s", what, explain(status));
}

/* A comma is part of a password if an @ comes before the next URL's scheme. */
static char *url_end(char *url)
{
	for (char *comma = strchr(url, ','); comma; comma = strchr(comma + 1, ',')) {
		const char *at = strchr(comma, '@'), *scheme = strstr(comma, "://");

		if (!at || (scheme && scheme < at))
			return comma;
	}
	return url + strlen(url);
}

static void parse_urls(char *list)
{
	regex_t pattern;

	if (regcomp(&pattern, URL_PATTERN, REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0)
		die(EXIT_FAILURE, "out of memory");
	while (list) {
		char *url = list + strspn(list, BLANKS), *end = url_end(url);

		list = *end ? end + 1 : NULL;
		while (end > url && strchr(BLANKS "/", end[-1]))
			end--;
		*end = '\0';
		if (regexec(&pattern, url, 0, NULL, 0) != 0)
			die(EXIT_USAGE,
			    "URL %d of --nats is not nats://[USER:PASSWORD@]HOST[:PORT], or tls://",
			    given + 1);
		if (given == MAX_SERVERS)
			die(EXIT_USAGE, "--nats takes at most %d URLs", MAX_SERVERS);
		servers[given++] = url;
	}
	regfree(&pattern);
}

static void set_tls(natsOptions *options, const struct config *config)
{
	bool secure = config->ca || config->cert;

	/* Left to itself, libnats 3.4 would send the password in the clear to a tls:// URL. */
	for (int i = 0; i < given; i++)
		secure = secure || strncasecmp(servers[i], "tls://", 6) == 0;
	if (secure)
		check(natsOptions_SetSecure(options, true), "TLS");
	if (config->ca)
		check(natsOptions_LoadCATrustedCertificates(options, config->ca), "--tls-ca");
	if (!config->cert != !config->key)
		die(EXIT_USAGE, "--tls-cert and --tls-key need each other");
	if (config->cert)
		check(natsOptions_LoadCertificatesChain(options, config->cert, config->key),
		      "--tls-cert and --tls-key");
}

static void set_credentials(natsOptions *options, const struct config *config)
{
	check(natsOptions_SetUserInfo(options, getenv("NATS_USER"), getenv("NATS_PASSWORD")),
	      "NATS_USER");
	check(natsOptions_SetToken(options, getenv("NATS_TOKEN")), "NATS_TOKEN");
	/* libnats would not open the file until a server asked for it. */
	if (config->creds && access(config->creds, R_OK) < 0)
		die(EXIT_USAGE, "cannot read the file of --creds: %s", strerror(errno));
	if (config->creds)
		check(natsOptions_SetUserCredentialsFromFiles(options, config->creds, NULL),
		      "--creds");
}

natsOptions *options_from(struct config *config)
{
	natsOptions *options = NULL;

	parse_urls(config->address);
	check(natsOptions_Create(&options), "libnats");
	check(natsOptions_SetServers(options, servers, given), "--nats");
	check(natsOptions_SetName(options, "nudge-bridge"), "libnats");
	set_tls(options, config);
	set_credentials(options, config);

	natsOptions_SetAllowReconnect(options, false); /* link.c does, and tells subscribers */
	natsOptions_SetNoEcho(options, true);
	natsOptions_SetSendAsap(options, true); /* the outbox has gathered all that is ready */
	natsOptions_SetTimeout(options, config->timeout_ms);
	natsOptions_SetWriteDeadline(options, config->timeout_ms);
	natsOptions_SetPingInterval(options, config->timeout_ms / 3);
	natsOptions_SetMaxPingsOut(options, 2);
	return options;
}

void options_learn_servers(natsOptions *options, natsConnection *connection)
{
	char **found = NULL;
	int count = 0, total = given;

	natsConnection_GetDiscoveredServers(connection, &found, &count);
	for (int i = 0; i < count && i < MAX_SERVERS; i++)
		servers[total++] = found[i];
	if (count > 0)
		natsOptions_SetServers(options, servers, total);
	for (int i = 0; i < count; i++)
		free(found[i]);
	free(found);
}
