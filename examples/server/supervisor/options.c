/* options.c: the help text, and a check of each option and of their combinations. */
#include "supervisor/options.h"

#include <getopt.h>
#include <nudge.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "access/address.h"
#include "common/clock.h"
#include "common/log.h"
#include "common/number.h"

enum {
	MOST_WORKERS = 1024,
	MOST_FORKED = 32000, /* with the spare workers and the guests, this still fits on a bus */
};

static const char help[] =
	"Usage: nudge-server [OPTION]...\n"
	"Serve LISTEN and NOTIFY to PostgreSQL's clients. It is not a database.\n"
	"By default it listens on loopback, and lets in only its own user and root.\n"
	"\n"
	"  --port N              the TCP port; 0 picks a free one (5432)\n"
	"  --listen ADDRESS      an IPv4 or IPv6 address; may be repeated (127.0.0.1)\n"
	"  --socket-dir DIR      also listen on a Unix socket in DIR\n"
	"  --allow-user USER     also let in this local user; may be repeated\n"
	"  --allow-group GROUP   also let in the members of this group; may be repeated\n"
	"  --auth-file FILE      let in the users in FILE by their passwords\n"
	"  --tls-cert FILE       offer TLS with this certificate and its chain\n"
	"  --tls-key FILE        the key of that certificate\n"
	"  --private-network     listen beyond loopback without TLS; and without\n"
	"                        --auth-file, let in everyone who can reach the port\n"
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
	"  --startup-timeout S   disconnect a client that takes S seconds to log in (10)\n"
	"  --metrics-port N      serve counters for Prometheus at 127.0.0.1:N/metrics\n"
	"  --stop-timeout S      at a stop, give clients S seconds to read what is owed (5)\n"
	"  --help                print this and exit\n"
	"  --version             print the version and exit\n";

static const struct option options[] = {
	{"port", required_argument, NULL, 'p'},
	{"socket-dir", required_argument, NULL, 'k'},
	{"listen", required_argument, NULL, 'L'},
	{"auth-file", required_argument, NULL, 'A'},
	{"tls-cert", required_argument, NULL, 'C'},
	{"tls-key", required_argument, NULL, 'K'},
	{"allow-user", required_argument, NULL, 'U'},
	{"allow-group", required_argument, NULL, 'G'},
	{"private-network", no_argument, NULL, 'N'},
	{"workers", required_argument, NULL, 'w'},
	{"bus", required_argument, NULL, 'b'},
	{"existing", no_argument, NULL, 'e'},
	{"latch", required_argument, NULL, 'l'},
	{"max-connections", required_argument, NULL, 'c'},
	{"max-backlog", required_argument, NULL, 'm'},
	{"notify-timeout", required_argument, NULL, 'n'},
	{"startup-timeout", required_argument, NULL, 's'},
	{"metrics-port", required_argument, NULL, 'M'},
	{"stop-timeout", required_argument, NULL, 'Z'},
	{"help", no_argument, NULL, 'h'},
	{"version", no_argument, NULL, 'V'},
	{0},
};

PRINTF_LIKE(1) static _Noreturn void usage_error(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	log_vline(format, arguments);
	va_end(arguments);
	fputs("Try 'nudge-server --help'.\n", stderr);
	exit(EXIT_USAGE);
}

/* Each of the next four checks `optarg` as the value of the option --@name. */

/* @alternative is what else the option takes, for the error. */
static unsigned take_number(const char *name, unsigned least, unsigned most,
                            const char *alternative)
{
	uint64_t value;

	if (!parse_decimal(optarg, &value) || value < least || value > most)
		usage_error("--%s takes %sa whole number from %u to %u, not '%s'", name,
		            alternative, least, most, optarg);
	return value;
}

static int64_t take_duration(const char *name)
{
	int64_t value;

	if (!parse_duration(optarg, &value) || value < MILLISECOND || value > 86400 * SECOND)
		usage_error("--%s takes seconds from 0.001 to 86400, not '%s'", name, optarg);
	return value;
}

static const char *take_path(const char *name)
{
	if (!*optarg)
		usage_error("--%s takes a path, and this one is empty", name);
	return optarg;
}

static void take_repeated(const char *name, struct repeated *list)
{
	if (!*optarg)
		usage_error("--%s needs a value, and this one is empty", name);
	if (list->count == MAX_REPEATS)
		usage_error("--%s can be given at most %d times", name, MAX_REPEATS);
	list->values[list->count++] = optarg;
}

static void apply(struct config *config, const struct option *option)
{
	const char *name = option->name;

	switch (option->val) {
	case 'p':
		config->port = take_number(name, 0, 65535, "");
		break;
	case 'k':
		config->socket_dir = take_path(name);
		break;
	case 'L':
		take_repeated(name, &config->addresses);
		break;
	case 'A':
		config->auth_file = take_path(name);
		break;
	case 'C':
		config->tls_cert = take_path(name);
		break;
	case 'K':
		config->tls_key = take_path(name);
		break;
	case 'U':
		take_repeated(name, &config->allowed_users);
		break;
	case 'G':
		take_repeated(name, &config->allowed_groups);
		break;
	case 'N':
		config->private_network = true;
		break;
	case 'w':
		config->workers =
			strcasecmp(optarg, "per-connection") == 0
				? 0
				: take_number(name, 1, MOST_WORKERS, "per-connection or ");
		break;
	case 'b':
		config->bus = take_path(name);
		break;
	case 'e':
		config->existing = true;
		break;
	case 'l':
		if ((config->latch = nudge_latch_by_name(optarg)) < 0)
			usage_error("--latch: there is no latch called '%s'", optarg);
		break;
	case 'c':
		config->max_connections = take_number(name, 1, 1000000, "");
		break;
	case 'm':
		config->max_backlog = (size_t)take_number(name, 1, 2047, "") * MIB;
		break;
	case 'n':
		config->notify_timeout = take_duration(name);
		break;
	case 's':
		config->startup_timeout = take_duration(name);
		break;
	case 'M':
		config->metrics = true;
		config->metrics_port = take_number(name, 0, 65535, "");
		break;
	case 'Z':
		config->stop_timeout = take_duration(name);
		break;
	case 'h':
		fputs(help, stdout);
		exit(EXIT_SUCCESS);
	default:
		printf("nudge-server %s\n", nudge_version());
		exit(EXIT_SUCCESS);
	}
}

static unsigned one_for_each_cpu(void)
{
	long cpus = sysconf(_SC_NPROCESSORS_ONLN);

	if (cpus < 1)
		return 1;
	return cpus < MOST_WORKERS ? cpus : MOST_WORKERS;
}

static void check_access(const struct config *config)
{
	const struct repeated *addresses = &config->addresses;
	union address address;

	if (!config->tls_cert != !config->tls_key)
		usage_error("--tls-cert and --tls-key need each other");
	for (unsigned i = 0; i < addresses->count; i++) {
		const char *text = addresses->values[i];

		if (!address_parse(text, 0, &address))
			usage_error(
				"--listen takes an IP address without a port, such as 127.0.0.1, "
				"::1, or 0.0.0.0 and :: for all; not '%s'",
				text);
		if (!address_is_loopback(&address) && !may_face_network(config))
			usage_error("--listen: %s " NETWORK_NEEDS, text);
	}
}

struct config read_options(int argc, char **argv)
{
	struct config config = {
		.port = 5432,
		.workers = one_for_each_cpu(),
		.max_backlog = 32 * MIB,
		.notify_timeout = 10 * SECOND,
		.stop_timeout = 5 * SECOND,
		.startup_timeout = 10 * SECOND,
	};

	for (int found, index; (found = getopt_long(argc, argv, ":", options, &index)) != -1;) {
		if (found == ':')
			usage_error("%s needs a value", argv[optind - 1]);
		if (found == '?')
			usage_error("unknown option '%s'",
			            optopt ? (char[]){'-', (char)optopt, 0} : argv[optind - 1]);
		apply(&config, &options[index]);
	}
	if (optind < argc)
		usage_error("unexpected argument '%s'", argv[optind]);
	if (config.addresses.count == 0)
		config.addresses.values[config.addresses.count++] = "127.0.0.1";
	check_access(&config);
	if (config.existing && !config.bus)
		usage_error("--existing needs --bus");
	if (!config.max_connections)
		config.max_connections = forks_per_connection(&config) ? 4000 : 20000;
	if (forks_per_connection(&config) && config.max_connections > MOST_FORKED)
		usage_error("--max-connections is at most %d with --workers per-connection",
		            MOST_FORKED);
	return config;
}
