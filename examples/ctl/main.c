/*
 * main.c: nudgectl, the tool for operators and shell scripts on a named bus. This file picks the
 * command, and checks that the options and operands are its own.
 */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "commands.h"
#include "common/fds.h"
#include "common/log.h"
#include "output.h"
#include "session.h"

#define HAS(option) (UINT64_C(1) << OPT_##option)

static const struct command {
	const char *name;
	int (*run)(const struct request *request);
	int least, most; /* operands after the path */
	uint64_t options;
	const char *operands;
	const char *help;
} commands[] = {
	{"create", run_create, 0, 0,
         HAS(IF_MISSING) | HAS(MODE) | HAS(GROUP) | HAS(MEMBERS) | HAS(SUBSCRIPTIONS) |
                 HAS(MAX_PAYLOAD) | HAS(MAX_BATCH) | HAS(QUEUE_SIZE) | HAS(BACKLOG_LIMIT) |
                 HAS(BACKLOG_SIZE) | HAS(QUEUES) | HAS(QUEUE_JOBS) | HAS(MAX_JOB),
         "",
         "    Create a bus.\n"
         "    --if-missing         succeed if it exists, whatever its limits\n"
         "    --mode OCTAL, --group GROUP\n"
         "                         who may use it (600, or 660 with a group)\n"
         "    --members N, --subscriptions N, --max-payload SIZE, --max-batch SIZE,\n"
         "    --queue-size SIZE, --backlog-limit SIZE, --backlog-size SIZE,\n"
         "    --queues N, --queue-jobs N, --max-job SIZE\n"
         "                         its limits; a size may end in K, M or G\n"},
	{"remove", run_remove, 0, 0, HAS(FORCE), "",
         "    Delete a bus.\n"
         "    --force              even with members or jobs; succeed if it is missing\n"},
	{"members", run_members, 0, 0, 0, "", "    List the members.\n"},
	{"stats", run_stats, 0, 0,
         HAS(WATCH) | HAS(INTERVAL) | HAS(COUNT) | HAS(RESET) | HAS(PROMETHEUS), "",
         "    Print the counters and limits.\n"
         "    --watch              again every --interval SECONDS (1), --count N times\n"
         "    --reset              first set the counters to zero\n"
         "    --prometheus         in the text format of Prometheus\n"},
	{"listen", run_listen, 0, INT_MAX,
         HAS(COUNT) | HAS(TIMEOUT) | HAS(DROP) | HAS(RAW) | HAS(NAME), " [CHANNEL...]",
         "    Print messages. A CHANNEL that ends in / . or : is a prefix; none is all.\n"
         "    --count N            stop after N messages\n"
         "    --timeout SECONDS    stop then, and fail if --count was not reached\n"
         "    --drop               when too slow, miss messages and never hold publishers\n"
         "    --raw                print only the payloads, unescaped except on a terminal\n"
         "    --name NAME          the member's name (nudgectl)\n"},
	{"publish", run_publish, 1, 2, HAS(LINES) | HAS(BATCH) | HAS(TAG) | HAS(TIMEOUT),
         " CHANNEL [PAYLOAD]",
         "    Publish PAYLOAD, or else standard input.\n"
         "    --lines              a message for each line of input\n"
         "    --batch              the same, but all of them or none, as one batch\n"
         "    --tag N              the messages' tag\n"
         "    --timeout SECONDS    how long a slow subscriber may hold up each one (10)\n"},
	{"send", run_send, 1, INT_MAX, HAS(ALL), " MEMBER REASON...",
         "    Send reasons, 0 to 55, to the member with that id or to those with that name.\n"
         "    --all                in place of MEMBER: to every member\n"},
	{"put", run_put, 1, 2, HAS(LINES) | HAS(TAG) | HAS(TIMEOUT), " QUEUE [JOB]",
         "    Put JOB on a queue, or else standard input.\n"
         "    --lines              a job for each line of input\n"
         "    --tag N              the jobs' tag\n"
         "    --timeout SECONDS    how long a full queue may hold up each one (10)\n"},
	{"work", run_work, 2, INT_MAX,
         HAS(ATTEMPTS) | HAS(SET_ASIDE) | HAS(DROP) | HAS(COUNT) | HAS(TIMEOUT) | HAS(NAME),
         " QUEUE -- PROGRAM [ARGUMENT...]",
         "    Run PROGRAM for each job, which is its input. A job that fails is tried again.\n"
         "    --attempts N         give up a job that has been tried N times (3)\n"
         "    --set-aside OTHER    the queue that such a job goes on (QUEUE.failed)\n"
         "    --drop               throw it away instead\n"
         "    --count N            stop after N jobs\n"
         "    --timeout SECONDS    stop then, and fail if --count was not reached\n"
         "    --name NAME          the member's name (nudgectl)\n"},
	{"queues", run_queues, 0, 0, 0, "", "    List the queues of jobs.\n"},
	{"reap", run_reap, 0, 0, 0, "", "    Free the slots of dead members.\n"},
};

static const uint64_t common_options = HAS(JSON) | HAS(HELP) | HAS(VERSION);

/* Describe the command @only, or every command if that is NULL. */
static int print_help(const struct command *only)
{
	puts("Usage: nudgectl COMMAND BUS-PATH [OPERAND...] [OPTION...]\n");
	for (const struct command *c = commands; c < commands + COUNT(commands); c++)
		if (!only || c == only)
			printf("  %s BUS-PATH%s\n%s", c->name, c->operands, c->help);
	puts("\n  --json prints JSON. After -- nothing is an option. See also nudgectl(1).");
	return EXIT_SUCCESS;
}

static const char *take_operand(struct request *request)
{
	if (request->operand_count == 0)
		return NULL;
	request->operand_count--;
	return *request->operands++;
}

static int run(struct request *request)
{
	const char *name = take_operand(request);
	const struct command *command = NULL;

	for (size_t i = 0; name && i < COUNT(commands); i++)
		if (strcasecmp(name, commands[i].name) == 0)
			command = &commands[i];
	if (request->given[OPT_VERSION]) {
		printf(request->given[OPT_JSON] ? "{\"version\":\"%s\"}\n" : "nudgectl %s\n",
		       nudge_version());
		return EXIT_SUCCESS;
	}
	if (request->given[OPT_HELP] || (name && strcasecmp(name, "help") == 0))
		return print_help(command);
	if (!name)
		return complain(EXIT_USAGE, "a command is missing; see nudgectl --help");
	if (!command)
		return complain(EXIT_USAGE, "there is no command '%s'; see nudgectl --help", name);

	for (int id = 0; id < OPTION_COUNT; id++)
		if (request->given[id] && !((command->options | common_options) >> id & 1))
			return complain(EXIT_USAGE, "%s takes no --%s; see nudgectl %s --help",
			                command->name, option_name(id), command->name);
	request->path = take_operand(request);
	if (!request->path || !*request->path || request->operand_count < command->least ||
	    request->operand_count > command->most)
		return complain(EXIT_USAGE, "too %s operands; usage: nudgectl %s BUS-PATH%s",
		                request->operand_count > command->most ? "many" : "few",
		                command->name, command->operands);
	return command->run(request);
}

int main(int argc, char **argv)
{
	struct request request = {0};

	occupy_standard_fds();
	log_set_style((struct log_style){.program = "nudgectl", .escape = escape_text});

	int status = parse_request(argc, argv, &request);
	if (status == EXIT_SUCCESS)
		status = run(&request);
	if ((fflush(stdout) != 0 || ferror(stdout)) && !session_interrupted())
		status = complain(EXIT_FAILURE, "cannot write the output: %s", strerror(errno));
	session_end();
	return status;
}
