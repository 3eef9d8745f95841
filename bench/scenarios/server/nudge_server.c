/* nudge_server.c: finds and starts the nudge-server that came with this program. */
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "harness/fatal.h"
#include "harness/program.h"
#include "harness/scratch.h"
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

static char certificate[PATH_MAX], key[PATH_MAX];

/* Return: whether there is one. It is made once, and signs itself. */
static bool make_certificate(void)
{
	static bool tried, made;

	if (tried)
		return made;
	tried = true;
	scratch_path(certificate, "server.crt");
	scratch_path(key, "server.key");
	made = program_run(&(struct program){
		.argv = ARGV("openssl", "req", "-x509", "-nodes", "-newkey", "ec", "-pkeyopt",
	                     "ec_paramgen_curve:prime256v1", "-subj", "/CN=localhost", "-out",
	                     certificate, "-keyout", key),
		.stop_signal = SIGTERM,
	});
	return made;
}

int nudge_server_start(const struct server_kind *kind, int connections, struct outcome *outcome)
{
	char limit[16];
	const char *argv[14] = {find_server(kind), "--port", "0", "--max-connections", limit};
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
	if (kind->tls) {
		if (!make_certificate()) {
			outcome->skipped = "the program openssl made no certificate";
			return 0;
		}
		argv[argc++] = "--tls-cert";
		argv[argc++] = certificate;
		argv[argc++] = "--tls-key";
		argv[argc++] = key;
	}

	struct program server = {.argv = argv, .stop_signal = SIGTERM};
	const char *port = program_start(&server, "listening on 127.0.0.1:");
	if (!port) {
		outcome->failed = "nudge-server did not start";
		return 0;
	}
	return (int)strtol(port, NULL, 10);
}
