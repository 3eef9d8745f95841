/*
 * main.c: the command line of nudge-server, a LISTEN/NOTIFY server for PostgreSQL's clients.
 * docs/server.md has a map of the other files.
 */
#include <getopt.h>
#include <nudge.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/fds.h"
#include "supervisor/supervisor.h"

enum {
	USAGE_ERROR = 2,
	MOST_WORKERS = 1024,
	MOST_FORKED = 32000
};

static const char help[] =
	"Usage: nudge-server [OPTION]...\n"
	"Serve LISTEN and NOTIFY to PostgreSQL's clients. It is not a database.\n"
	"There are no passwords, so it listens on loopback (127.0.0.1) and Unix sockets only.\n"
	"\n"
	"  --port N              the TCP port; 0 picks a free one (5432)\n"
	"  --socket-dir DIR      also listen on a Unix socket in DIR\n"
	"  --workers N           share connections among N processes (one per CPU)\n"
	"  --workers per-connection\n"
	"                        fork a process for each connection\n"
	"  --bus PATH            use the named bus in PATH, to talk with C programs\n"
	"  --existing            never create that bus, and accept one of another user\n"
	"  --latch NAME          how workers are woken: auto, eventfd, fifo, signal,\n"
	"                        host-signal, signalfd or kqueue (auto)\n"
	"  --max-connections N   refuse clients beyond N (20000; per-connection 4000)\n"
	"  --max-backlog MIB     disconnect a listener that is this far behind (32)\n"
	"  --notify-timeout S    fail a NOTIFY that finds no room for S seconds (10)\n"
	"  --startup-timeout S   disconnect a client that takes S seconds to start up (10)\n"
	"  --help                print this and exit\n"
	"  --version             print the version and exit\n";

static const struct option options[] = {
	{"port", required_argument, NULL, 'p'},
	{"socket-dir", required_argument, NULL, 'k'},
	{"workers", required_argument, NULL, 'w'},
	{"bus", required_argument, NULL, 'b'},
	{"existing", no_argument, NULL, 'e'},
	{"latch", required_argument, NULL, 'l'},
	{"max-connections", required_argument, NULL, 'c'},
	{"max-backlog", required_argument, NULL, 'm'},
	{"notify-timeout", required_argument, NULL, 'n'},
	{"startup-timeout", required_argument, NULL, 's'},
	{"help", no_argument, NULL, 'h'},
	{"version", no_argument, NULL, 'V'},
	{0},
};

__attribute__((format(printf, 1, 2))) static _Noreturn void misused(const char *format, ...)
{
	va_list arguments;

	fputs("nudge-server: ", stderr);
	va_start(arguments, format);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	fputs("\nTry 'nudge-server --help'.\n", stderr);
	exit(USAGE_ERROR);
}

static unsigned number(const char *name, long least, long most, const char *alternative)
{
	char *end;
	long value = strtol(optarg, &end, 10);

	if (end == optarg || *end || value < least || value > most)
		misused("--%s takes %sa whole number from %ld to %ld, not '%s'", name, alternative,
		        least, most, optarg);
	return value;
}

static int64_t seconds(const char *name)
{
	char *end;
	double value = strtod(optarg, &end);

	if (end == optarg || *end || !(value >= 0.001 && value <= 86400))
		misused("--%s takes seconds from 0.001 to 86400, not '%s'", name, optarg);
	return (int64_t)(value * SECOND);
}

static const char *path(const char *name)
{
	if (!*optarg)
		misused("--%s takes a path, and this one is empty", name);
	return optarg;
}

static void apply(struct config *config, const struct option *option)
{
	const char *name = option->name;

	switch (option->val) {
	case 'p':
		config->port = number(name, 0, 65535, "");
		break;
	case 'k':
		config->socket_dir = path(name);
		break;
	case 'w':
		config->workers = strcasecmp(optarg, "per-connection") == 0
		                          ? 0
		                          : number(name, 1, MOST_WORKERS, "per-connection or ");
		break;
	case 'b':
		config->bus = path(name);
		break;
	case 'e':
		config->existing = true;
		break;
	case 'l':
		if ((config->latch = nudge_latch_by_name(optarg)) < 0)
			misused("--latch: there is no latch called '%s'", optarg);
		break;
	case 'c':
		config->max_connections = number(name, 1, 1000000, "");
		break;
	case 'm':
		config->max_backlog = (size_t)number(name, 1, 2047, "") * MIB;
		break;
	case 'n':
		config->notify_timeout = seconds(name);
		break;
	case 's':
		config->startup_timeout = seconds(name);
		break;
	case 'h':
		fputs(help, stdout);
		exit(EXIT_SUCCESS);
	default:
		printf("nudge-server %s\n", nudge_version());
		exit(EXIT_SUCCESS);
	}
}

static struct config read_options(int argc, char **argv)
{
	long cpus = sysconf(_SC_NPROCESSORS_ONLN);
	struct config config = {
		.port = 5432,
		.workers = cpus < 1              ? 1
	                   : cpus > MOST_WORKERS ? MOST_WORKERS
	                                         : cpus,
		.max_backlog = 32 * MIB,
		.notify_timeout = 10 * SECOND,
		.startup_timeout = 10 * SECOND,
	};

	for (int found, index; (found = getopt_long(argc, argv, ":", options, &index)) != -1;) {
		if (found == ':')
			misused("%s needs a value", argv[optind - 1]);
		if (found == '?')
			misused("unknown option '%s'",
			        optopt ? (char[]){'-', (char)optopt, 0} : argv[optind - 1]);
		apply(&config, &options[index]);
	}
	if (optind < argc)
		misused("unexpected argument '%s'", argv[optind]);
	if (config.existing && !config.bus)
		misused("--existing needs --bus");
	if (!config.max_connections)
		config.max_connections = config.workers ? 20000 : 4000;
	if (!config.workers && config.max_connections > MOST_FORKED)
		misused("--max-connections is at most %d with --workers per-connection",
		        MOST_FORKED);
	return config;
}

/* macOS calls its hard limit infinite but refuses that as a soft one, so come down until it fits.
 */
static void raise_file_limit(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
		return;

	rlim_t before = limit.rlim_cur;

	limit.rlim_cur = limit.rlim_max;
	while (limit.rlim_cur > before && setrlimit(RLIMIT_NOFILE, &limit) < 0)
		limit.rlim_cur /= 2;
}

int main(int argc, char **argv)
{
	occupy_standard_fds();

	struct config config = read_options(argc, argv);

	raise_file_limit();
	signal(SIGPIPE, SIG_IGN);
	return supervise(&config);
}
