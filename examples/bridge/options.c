/*
 * options.c: checks the command line. A mistyped or badly quoted word may be a secret, so an error
 * never repeats one.
 */
#include "options.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/clock.h"
#include "common/log.h"
#include "common/number.h"

#define OPERAND 1 /* getopt_long()'s code for a word that is no option */

static const char help[] =
	"Usage: nudge-bridge --bus PATH --nats URL[,URL...] --channel NAME-OR-PREFIX...\n"
	"       nudge-bridge --bus PATH --postgres CONNINFO --channel NAME...\n"
	"\n"
	"Carry a bus's channels both ways through NATS, or feed them from PostgreSQL's NOTIFY.\n"
	"With NATS, a channel that ends in / . or : is a prefix.\n"
	"\n"
	"  --timeout SECONDS       silence after which a server or a bridge counts as lost (10)\n"
	"  --buffer MIB            messages that may wait in each direction (32)\n"
	"  --existing              never create the bus, and accept one of another user\n"
	"With --nats:\n"
	"  --subject SUBJECT       the subject that all of the bridges share (nudge)\n"
	"  --drop                  do not hold up publishers even if this process is stopped\n"
	"  --creds FILE            a credentials file; or set NATS_TOKEN, or NATS_USER and\n"
	"                          NATS_PASSWORD\n"
	"  --tls-ca FILE, --tls-cert FILE, --tls-key FILE\n"
	"With --postgres:\n"
	"  --server-database NAME  feed the clients of nudge-server's database NAME\n"
	"\n"
	"See also nudge-bridge(1).\n";

static const struct option options[] = {
	{"buffer", required_argument, NULL, 'B'},
	{"bus", required_argument, NULL, 'b'},
	{"channel", required_argument, NULL, 'c'},
	{"creds", required_argument, NULL, 'r'},
	{"drop", no_argument, NULL, 'd'},
	{"existing", no_argument, NULL, 'e'},
	{"help", no_argument, NULL, 'h'},
	{"nats", required_argument, NULL, 'n'},
	{"postgres", required_argument, NULL, 'p'},
	{"server-database", required_argument, NULL, 'D'},
	{"subject", required_argument, NULL, 's'},
	{"timeout", required_argument, NULL, 't'},
	{"tls-ca", required_argument, NULL, 'A'},
	{"tls-cert", required_argument, NULL, 'C'},
	{"tls-key", required_argument, NULL, 'K'},
	{"version", no_argument, NULL, 'V'},
	{NULL, 0, NULL, 0},
};

static unsigned number(const char *option, const char *text, unsigned least, unsigned most)
{
	uint64_t value;

	if (!parse_decimal(text, &value) || value < least || value > most)
		die(EXIT_USAGE, "--%s needs a whole number from %u to %u", option, least, most);
	return value;
}

static const struct engine *engine_for(int code)
{
#ifdef WITH_NATS
	if (code == 'n')
		return &nats_engine;
#endif
#ifdef WITH_POSTGRES
	if (code == 'p')
		return &postgres_engine;
#endif
	die(EXIT_USAGE, "this build lacks %s; install it and build again",
	    code == 'n' ? "libnats" : "libpq");
}

static void set_engine(struct config *config, int code, char *address)
{
	if (config->engine)
		die(EXIT_USAGE, "give one --nats or one --postgres; commas separate NATS servers");
	config->engine = engine_for(code);
	config->address = duplicate(address);
	memset(address, 'x', strlen(address)); /* so that ps(1) does not show it */
#ifdef HAVE_SETPROCTITLE
	/* FreeBSD's ps(1) shows a copy that the kernel made at exec, and only this replaces it. */
	setproctitle("%s", config->engine->name);
#endif
}

static void add_channel(struct config *config, const char *name)
{
	size_t length = strlen(name);

	if (length == 0 || length > NUDGE_MAX_CHANNEL)
		die(EXIT_USAGE, "a channel's name has 1 to %d bytes, not %zu", NUDGE_MAX_CHANNEL,
		    length);
	if (strpbrk(name, "*>,"))
		log_line("channel %zu is one exact name or prefix: * > and , have no special "
		         "meaning",
		         config->channels.count + 1);
	config->channels.items[config->channels.count++].name = name;
}

static void apply(struct config *config, int code, char *value)
{
	switch (code) {
	case 'b':
		config->bus = value;
		break;
	case 'c':
		add_channel(config, value);
		break;
	case 'n':
	case 'p':
		set_engine(config, code, value);
		break;
	case 't':
		config->timeout = number("timeout", value, 2, 3600) * SECOND;
		break;
	case 'B':
		config->buffer = (size_t)number("buffer", value, 1, 1024) * MIB;
		break;
	case 'd':
		config->drop = true;
		break;
	case 'e':
		config->existing = true;
		break;
	case 's':
		config->subject = value;
		break;
	case 'r':
		config->creds = value;
		break;
	case 'A':
		config->ca = value;
		break;
	case 'C':
		config->cert = value;
		break;
	case 'K':
		config->key = value;
		break;
	case 'D':
		config->server_database = value;
		break;
	case 'V':
		printf("nudge-bridge %s\n", nudge_version());
		exit(EXIT_SUCCESS);
	default:
		fputs(help, stdout);
		exit(EXIT_SUCCESS);
	}
}

void parse_options(int argc, char **argv, struct config *config)
{
	*config = (struct config){.buffer = 32 * MIB, .timeout = 10 * SECOND};
	config->channels.items = allocate(argc * sizeof *config->channels.items);

	for (int previous = 0, code; optind < argc; previous = code) {
		int at = optind;

		code = getopt_long(argc, argv, "-:h", options, NULL);
		/* --channel takes all the words up to the next option. */
		if (code == OPERAND && previous == 'c')
			code = 'c';
		if (code == OPERAND || code == -1)
			die(EXIT_USAGE,
			    "argument %d belongs to no option; quote a value with spaces", at);
		if (code == ':')
			die(EXIT_USAGE, "%s needs a value", argv[at]);
		if (code == '?')
			die(EXIT_USAGE, "argument %d is not an option; see nudge-bridge --help",
			    at);
		apply(config, code, optarg);
	}
	if (!config->bus || !*config->bus)
		die(EXIT_USAGE, "--bus is missing; see nudge-bridge --help");
	if (!config->engine)
		die(EXIT_USAGE, "--nats or --postgres is missing; see nudge-bridge --help");
	if (config->channels.count == 0)
		die(EXIT_USAGE, "--channel is missing; see nudge-bridge --help");
}
