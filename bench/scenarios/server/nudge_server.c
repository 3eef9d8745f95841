/* nudge_server.c: finds and starts the nudge-server that came with this program. */
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "harness/fatal.h"
#include "harness/program.h"
#include "servers.h"

const char *nudge_server_path;

/* Return: the path of a program that is given @relative to this one's directory, or NULL. */
static const char *find_beside_self(const char *relative)
{
	static char path[PATH_MAX * 2];
	char self[PATH_MAX];

	if (!realpath("/proc/self/exe", self))
		fatal_errno("/proc/self/exe");
	snprintf(path, sizeof path, "%s/%s", dirname(self), relative);
	return access(path, X_OK) == 0 ? path : NULL;
}

static const char *find_server(const struct server_kind *kind)
{
	if (kind->uncoalesced)
		return find_beside_self("nudge-server-uncoalesced");
	if (nudge_server_path)
		return nudge_server_path;

	const char *built = find_beside_self("../examples/server/nudge-server");
	return built ? built : find_beside_self("nudge-server");
}

int nudge_server_start(const struct server_kind *kind, int connections, struct outcome *outcome)
{
	char limit[16];
	const char *argv[10] = {find_server(kind), "--port", "0", "--max-connections", limit};
	int argc = 5;

	if (!argv[0]) {
		outcome->skipped = kind->uncoalesced ? "only a build directory has this server"
		                                     : "nudge-server was not found";
		return 0;
	}
	snprintf(limit, sizeof limit, "%d", connections);
	if (kind->workers) {
		argv[argc++] = "--workers";
		argv[argc++] = kind->workers;
	}
	if (kind->latch) {
		argv[argc++] = "--latch";
		argv[argc++] = kind->latch;
	}

	struct program server = {.argv = argv, .stop_signal = SIGTERM};
	const char *port = program_start(&server, "listening on 127.0.0.1:");
	if (!port) {
		outcome->failed = "nudge-server did not start";
		return 0;
	}
	return (int)strtol(port, NULL, 10);
}
