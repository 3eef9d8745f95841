/*
 * postgres.c: a throw-away PostgreSQL cluster, made once and started for each trial.
 * It never waits for a disk. Any local user could connect, so only a role without privileges may.
 */
#include <arpa/inet.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "harness/fatal.h"
#include "harness/program.h"
#include "harness/scratch.h"
#include "servers.h"

#define RESERVED_CONNECTIONS 10 /* covers those that PostgreSQL keeps for superusers */

const char *postgres_directory;

static char initdb[PATH_MAX], postgres[PATH_MAX], cluster[PATH_MAX];
static const struct passwd *owner; /* NULL for this process's own user */

static const char *installed_directory(void)
{
	static char directory[PATH_MAX / 2];
	FILE *output = popen("pg_config --bindir 2>/dev/null", "r");

	if (!output)
		fatal_errno("popen");
	if (fgets(directory, sizeof directory, output))
		directory[strcspn(directory, "\n")] = '\0';
	pclose(output);
	return directory;
}

static bool find_program(char path[PATH_MAX], const char *directory, const char *name)
{
	char relative[PATH_MAX];

	snprintf(relative, sizeof relative, "%s/%s", directory, name);
	if (*directory && realpath(relative, path))
		return true;
	if (postgres_directory)
		fatal_usage("--postgres: %s: %s", relative, strerror(errno));
	return false;
}

static void make_directory(void)
{
	scratch_path(cluster, "cluster");
	if (mkdir(cluster, 0700) != 0)
		fatal_errno("%s", cluster);
	if (geteuid() != 0)
		return;
	owner = getpwnam("nobody");
	if (!owner)
		fatal("PostgreSQL refuses to run as root, and there is no user nobody");
	if (chown(cluster, owner->pw_uid, owner->pw_gid) != 0)
		fatal_errno("%s", cluster);
}

static bool make_cluster(void)
{
	char script[PATH_MAX], rules[PATH_MAX];

	make_directory();
	scratch_path(script, "role.sql");
	scratch_write(script, "CREATE ROLE " SERVER_ROLE " LOGIN\n");
	scratch_path(rules, "cluster/pg_hba.conf");

	struct program create = {
		.argv = ARGV(initdb, "-D", cluster, "--no-sync", "--no-locale", "--encoding=UTF8",
	                     "--username=postgres", "--auth=reject"),
		.stop_signal = SIGTERM,
		.user = owner,
	};
	struct program add_role = {
		.argv = ARGV(postgres, "--single", "-D", cluster, "-F", "postgres"),
		.stop_signal = SIGTERM,
		.user = owner,
		.input = script,
	};
	if (!program_run(&create) || !program_run(&add_role))
		return false;
	scratch_write(rules, "host postgres " SERVER_ROLE " 127.0.0.1/32 trust\n");
	return true;
}

/* Return: whether there is a cluster. If not, @outcome says why. */
static bool prepare(struct outcome *outcome)
{
	static bool tried;
	static const char *skipped, *failed;

	if (!tried) {
		const char *directory =
			postgres_directory ? postgres_directory : installed_directory();

		if (!find_program(initdb, directory, "initdb") ||
		    !find_program(postgres, directory, "postgres"))
			skipped = "PostgreSQL is not installed";
		else if (!make_cluster())
			failed = "no PostgreSQL cluster could be made";
		tried = true;
	}
	outcome->skipped = skipped;
	outcome->failed = failed;
	return !skipped && !failed;
}

/* PostgreSQL cannot be asked to pick a port itself. */
static int free_port(void)
{
	struct sockaddr_in address = {.sin_family = AF_INET,
	                              .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	socklen_t size = sizeof address;
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	if (fd < 0 || bind(fd, (struct sockaddr *)&address, size) != 0 ||
	    getsockname(fd, (struct sockaddr *)&address, &size) != 0)
		fatal_errno("cannot find a free port");
	close(fd);
	return ntohs(address.sin_port);
}

int postgres_start(const struct server_kind *kind, int connections, struct outcome *outcome)
{
	char port_text[16], limit[16];

	(void)kind;
	if (!prepare(outcome))
		return 0;

	int port = free_port();
	snprintf(port_text, sizeof port_text, "%d", port);
	snprintf(limit, sizeof limit, "%d", connections + RESERVED_CONNECTIONS);

	/* With 1,000 notifiers queued on one lock, deadlock checks would take all its time. */
	struct program server = {
		.argv = ARGV(postgres, "-D", cluster, "-h", "127.0.0.1", "-p", port_text, "-N",
	                     limit, "--unix_socket_directories=", "--fsync=off",
	                     "--synchronous_commit=off", "--autovacuum=off",
	                     "--deadlock_timeout=1h"),
		.stop_signal = SIGINT, /* its fast shutdown */
		.user = owner,
	};
	if (!program_start(&server, "ready to accept connections")) {
		outcome->failed = "PostgreSQL did not start";
		return 0;
	}
	return port;
}
