/*
 * servers.c: keeps the list of servers. A cluster names its servers by address, and their
 * certificates often have only the name that clients are given. libnats remembers that name for the
 * life of one connection, and each link is a new one, so the list is kept here.
 *
 * libnats quotes a host or port that it cannot use, which in a mistyped URL is part of a password.
 * So URLs are checked here first, and a bad one is refused without being repeated.
 */
#include "nats/servers.h"

#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/alloc.h"
#include "common/log.h"
#include "common/random.h"

#define MAX_SERVERS 64
#define URL_PATTERN "^((nats|tls)://(.*@)?|[^/]*@)?([a-z0-9._-]+|\\[[0-9a-f:.]+\\])(:[0-9]{1,5})?$"
#define BLANKS " \t\r\n"

static char *servers[2 * MAX_SERVERS + 1]; /* those given, then allocated ones that were learnt */
static int given, total;
static int first;              /* of a round: the one after the server that was lost */
static char cluster_name[256]; /* the host of the given server that led to the learnt ones */

const char *host_of(const char *url)
{
	const char *at = strrchr(url, '@'), *scheme = strstr(url, "://");

	if (at)
		return at + 1;
	return scheme ? scheme + 3 : url;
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

void servers_parse(char *list)
{
	regex_t pattern;

	if (regcomp(&pattern, URL_PATTERN, REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0)
		die_out_of_memory();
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
	total = given;
	/* Bridges with the same list spread over its servers. */
	first = (int)(random_number() % given);
}

bool servers_want_tls(void)
{
	for (int i = 0; i < given; i++)
		if (strncasecmp(servers[i], "tls://", 6) == 0)
			return true;
	return false;
}

static bool is_set(const char *variable)
{
	const char *value = getenv(variable);

	return value && *value;
}

/* A URL without credentials leaves them to the environment, or borrows the first that are given. */
static const char *with_credentials(const char *url)
{
	static struct buffer joined;

	if (strchr(url, '@') || is_set("NATS_USER") || is_set("NATS_TOKEN"))
		return url;
	for (int i = 0; i < given; i++) {
		if (strchr(servers[i], '@')) {
			joined.size = 0;
			buffer_append(&joined, servers[i], host_of(servers[i]) - servers[i]);
			buffer_append(&joined, host_of(url), strlen(host_of(url)) + 1);
			return joined.data;
		}
	}
	return url;
}

/* A round tries every server, and then the learnt ones again, each under its own name. */
static int server_of(int attempt)
{
	return attempt < total ? (first + attempt) % total : given + attempt - total;
}

bool servers_target(int attempt, struct target *target)
{
	int index = server_of(attempt);

	if (index >= total)
		return false;
	target->url = with_credentials(servers[index]);
	target->name = attempt < total && index >= given ? cluster_name : NULL;
	return true;
}

static void set_cluster_name(const char *url)
{
	const char *host = host_of(url);
	size_t length = *host == '[' ? strcspn(host, "]") + 1 : strcspn(host, ":");

	snprintf(cluster_name, sizeof cluster_name, "%.*s", (int)length, host);
}

static bool is_given(const char *url)
{
	for (int i = 0; i < given; i++)
		if (strcasecmp(host_of(servers[i]), host_of(url)) == 0)
			return true;
	return false;
}

void servers_learn(int attempt, natsConnection *connection)
{
	int index = server_of(attempt), count = 0;
	char **found = NULL;

	first = index + 1;
	natsConnection_GetDiscoveredServers(connection, &found, &count);
	if (count > 0) {
		/* libnats leaves out the server that it was told to connect to. */
		char *own = index < given ? NULL : duplicate(servers[index]);

		while (total > given)
			free(servers[--total]);
		for (int i = 0; i < count; i++) {
			if (total < given + MAX_SERVERS && !is_given(found[i]))
				servers[total++] = found[i];
			else
				free(found[i]);
		}
		if (own) {
			servers[total++] = own;
			first = 0;
		} else {
			set_cluster_name(servers[index]);
		}
	}
	free(found);
}
