/*
 * options.c: turns the command line into a request. Every option is one row, which gives its kind
 * and range, so that a refusal can state both.
 */
#include "options.h"

#include <getopt.h>
#include <grp.h>
#include <inttypes.h>
#include <nudge.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/number.h"
#include "output.h"

/* getopt_long() returns this plus an option's id, which is beyond every short option. */
#define FIRST_CODE 256

enum kind {
	FLAG,
	TEXT,
	NUMBER,
	SIZE,
	SECONDS,
	MODE,
	GROUP
};

static const struct rule {
	const char *name;
	enum kind kind;
	uint64_t least, most; /* of its value; for TEXT, of its length */
} rules[OPTION_COUNT] = {
	[OPT_ALL] = {.name = "all"},
	[OPT_ATTEMPTS] = {"attempts", NUMBER, 1, UINT32_MAX},
	[OPT_BACKLOG_LIMIT] = {"backlog-limit", SIZE, 1, UINT32_MAX},
	[OPT_BACKLOG_SIZE] = {"backlog-size", SIZE, 1, UINT32_MAX},
	[OPT_BATCH] = {.name = "batch"},
	[OPT_COUNT] = {"count", NUMBER, 1, UINT64_MAX},
	[OPT_DROP] = {.name = "drop"},
	[OPT_FORCE] = {.name = "force"},
	[OPT_GROUP] = {"group", GROUP, 0, UINT32_MAX - 1},
	[OPT_HELP] = {.name = "help"},
	[OPT_IF_MISSING] = {.name = "if-missing"},
	[OPT_INTERVAL] = {"interval", SECONDS, MILLISECOND, MAX_SECONDS *SECOND},
	[OPT_JSON] = {.name = "json"},
	[OPT_LINES] = {.name = "lines"},
	[OPT_MAX_BATCH] = {"max-batch", SIZE, 1, 64 * MIB},
	[OPT_MAX_JOB] = {"max-job", SIZE, 1, MIB},
	[OPT_MAX_PAYLOAD] = {"max-payload", SIZE, 1, MIB},
	[OPT_MEMBERS] = {"members", NUMBER, 1, 32768},
	[OPT_MODE] = {"mode", MODE, 0600, 0777},
	[OPT_NAME] = {"name", TEXT, 1, NUDGE_MAX_NAME},
	[OPT_PROMETHEUS] = {.name = "prometheus"},
	[OPT_QUEUE_JOBS] = {"queue-jobs", NUMBER, 1, 1 << 20},
	[OPT_QUEUE_SIZE] = {"queue-size", SIZE, 32 * KIB, 128 * MIB},
	[OPT_QUEUES] = {"queues", NUMBER, 1, 256},
	[OPT_RAW] = {.name = "raw"},
	[OPT_RESET] = {.name = "reset"},
	[OPT_SET_ASIDE] = {"set-aside", TEXT, 1, NUDGE_MAX_NAME},
	[OPT_SUBSCRIPTIONS] = {"subscriptions", NUMBER, 1, 1 << 20},
	[OPT_TAG] = {"tag", NUMBER, 0, UINT64_MAX},
	[OPT_TIMEOUT] = {"timeout", SECONDS, 0, MAX_SECONDS *SECOND},
	[OPT_VERSION] = {.name = "version"},
	[OPT_WATCH] = {.name = "watch"},
};

const char *option_name(enum option_id id)
{
	return rules[id].name;
}

static bool parse_value(enum kind kind, const char *text, uint64_t *value)
{
	const struct group *group;

	switch (kind) {
	case FLAG:
	case TEXT:
		*value = strlen(text);
		return true;
	case NUMBER:
		return parse_decimal(text, value);
	case SIZE:
		return parse_size(text, value);
	case SECONDS:
		return parse_duration(text, (int64_t *)value);
	case MODE:
		return parse_octal(text, value);
	case GROUP:
		group = getgrnam(text);
		if (group)
			*value = group->gr_gid;
		return group || parse_decimal(text, value);
	}
	return false;
}

static int refuse_value(const struct rule *rule, const char *text)
{
	static const char *const wanted[] = {[TEXT] = "a length in bytes",
	                                     [NUMBER] = "a whole number",
	                                     [SIZE] = "a size, such as 64K, in bytes"};

	switch (rule->kind) {
	case SECONDS:
		return complain(EXIT_USAGE, "--%s needs seconds from %g to 10^9, not '%s'",
		                rule->name, (double)rule->least / SECOND, text);
	case MODE:
		return complain(EXIT_USAGE, "--mode needs octal from 600 to 777, not '%s'", text);
	case GROUP:
		return complain(EXIT_USAGE, "there is no group '%s'; give a name or an id", text);
	default:
		return complain(EXIT_USAGE,
		                "--%s needs %s from %" PRIu64 " to %" PRIu64 ", not '%s'",
		                rule->name, wanted[rule->kind], rule->least, rule->most, text);
	}
}

static int refuse_option(int code, const char *word)
{
	char letter[] = {'-', (char)optopt, '\0'};

	if (optopt >= FIRST_CODE)
		return complain(EXIT_USAGE, "--%s %s value", rules[optopt - FIRST_CODE].name,
		                code == ':' ? "needs a" : "takes no");
	return complain(EXIT_USAGE,
	                "there is no option '%s'; see nudgectl --help, or put -- before an operand",
	                optopt ? letter : word);
}

int parse_request(int argc, char **argv, struct request *request)
{
	struct option options[OPTION_COUNT + 1] = {0};
	int code;

	for (int id = 0; id < OPTION_COUNT; id++)
		options[id] = (struct option){rules[id].name, rules[id].kind != FLAG, NULL,
		                              FIRST_CODE + id};
	while ((code = getopt_long(argc, argv, ":h", options, NULL)) != -1) {
		if (code == '?' || code == ':')
			return refuse_option(code, argv[optind - 1]);

		int id = code == 'h' ? OPT_HELP : code - FIRST_CODE;
		const struct rule *rule = &rules[id];
		const char *text = rule->kind == FLAG ? "" : optarg;
		uint64_t *value = &request->value[id];

		if (!parse_value(rule->kind, text, value) || *value < rule->least ||
		    *value > rule->most)
			return refuse_value(rule, text);
		request->given[id] = text;
	}
	request->operands = argv + optind;
	request->operand_count = argc - optind;
	return EXIT_SUCCESS;
}

int check_channel(const char *channel)
{
	size_t length = strlen(channel);

	if (length == 0 || length > NUDGE_MAX_CHANNEL)
		return complain(EXIT_USAGE, "a channel's name has 1 to %d bytes, not %zu",
		                NUDGE_MAX_CHANNEL, length);
	return EXIT_SUCCESS;
}

int check_queue(const char *queue)
{
	size_t length = strlen(queue);

	if (length == 0 || length > NUDGE_MAX_NAME)
		return complain(EXIT_USAGE, "a queue's name has 1 to %d bytes, not %zu",
		                NUDGE_MAX_NAME, length);
	return EXIT_SUCCESS;
}
