/* options.h: the command line as a request. */
#ifndef CTL_OPTIONS_H
#define CTL_OPTIONS_H

#include <stdint.h>

enum option_id {
	OPT_ALL,
	OPT_ATTEMPTS,
	OPT_BACKLOG_LIMIT,
	OPT_BACKLOG_SIZE,
	OPT_BATCH,
	OPT_COUNT,
	OPT_DROP,
	OPT_FORCE,
	OPT_GROUP,
	OPT_HELP,
	OPT_IF_MISSING,
	OPT_INTERVAL,
	OPT_JSON,
	OPT_LINES,
	OPT_MAX_BATCH,
	OPT_MAX_JOB,
	OPT_MAX_PAYLOAD,
	OPT_MEMBERS,
	OPT_MODE,
	OPT_NAME,
	OPT_PROMETHEUS,
	OPT_QUEUE_JOBS,
	OPT_QUEUE_SIZE,
	OPT_QUEUES,
	OPT_RAW,
	OPT_RESET,
	OPT_SET_ASIDE,
	OPT_SUBSCRIPTIONS,
	OPT_TAG,
	OPT_TIMEOUT,
	OPT_VERSION,
	OPT_WATCH,
	OPTION_COUNT
};

struct request {
	const char *path;
	char **operands; /* those not yet taken as the command or the path */
	int operand_count;
	const char *given[OPTION_COUNT]; /* each option's text: "" for a flag, NULL if absent */
	uint64_t value[OPTION_COUNT];    /* its number, or 0 if absent; a time is in nanoseconds */
};

/* These return an exit status, having explained any fault. */
int parse_request(int argc, char **argv, struct request *request);
int check_channel(const char *channel);
int check_queue(const char *queue);

/* The name of an option, without its dashes. */
const char *option_name(enum option_id id);

#endif
