/*
 * listen.c: the command listen, which prints a line for each message, and flushes whenever it has
 * caught up.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands.h"
#include "common/channel_name.h"
#include "common/log.h"
#include "output.h"
#include "session.h"

#define ROUND 1024 /* messages between looks at signals and the clock */

enum format {
	TEXT,
	JSON,
	RAW,
	RAW_ON_TERMINAL, /* only the payloads, but escaped */
};

static void print_json(const struct nudge_message *message)
{
	printf("{\"gap\":%s,", message->flags & NUDGE_GAP ? "true" : "false");
	print_json_text("channel", message->channel, strlen(message->channel));
	if (message->flags & NUDGE_GAP) {
		bool prefix = message->flags & NUDGE_PREFIX || !*message->channel;

		printf(",\"prefix\":%s}\n", prefix ? "true" : "false");
		return;
	}
	putchar(',');
	print_json_text("payload", message->data, message->size);
	printf(",\"sender\":%" PRIu64 ",\"tag\":%" PRIu64 ",\"position\":%" PRIu64
	       ",\"last\":%s}\n",
	       message->sender, message->tag, message->position,
	       message->flags & NUDGE_LAST ? "true" : "false");
}

static void print_message(const struct nudge_message *message, enum format format)
{
	if (format == JSON) {
		print_json(message);
		return;
	}
	if (message->flags & NUDGE_GAP) {
		fflush(stdout);
		log_line("messages on %s may have been missed",
		         *message->channel ? message->channel : "any channel");
		return;
	}
	if (format == TEXT) {
		print_text(message->channel, strlen(message->channel));
		putchar('\t');
	}
	if (format == RAW)
		fwrite(message->data, 1, message->size, stdout);
	else
		print_text(message->data, message->size);
	putchar('\n');
}

static enum format format_of(const struct request *request)
{
	if (request->given[OPT_RAW])
		return isatty(STDOUT_FILENO) ? RAW_ON_TERMINAL : RAW;
	return request->given[OPT_JSON] ? JSON : TEXT;
}

static int print_messages(const struct request *request, struct nudge_member *me)
{
	uint64_t wanted = request->value[OPT_COUNT], count = 0;
	int64_t deadline = deadline_of(request, NUDGE_FOREVER);
	enum format format = format_of(request);
	struct nudge_message message;

	while (session_wait(deadline)) {
		int got = 0, round = 0;

		for (; round < ROUND && (got = nudge_receive(me, &message)) > 0; round++) {
			print_message(&message, format);
			if (!(message.flags & NUDGE_GAP) && ++count == wanted)
				return EXIT_SUCCESS;
			if (ferror(stdout))
				return EXIT_FAILURE;
		}
		if (got < 0)
			return bus_failure("read", request->path, got);
		if (fflush(stdout) != 0 || (round == 0 && session_check() != EXIT_SUCCESS))
			return EXIT_FAILURE;
	}
	return session_outcome(count, wanted, "messages");
}

int run_listen(const struct request *request)
{
	int count = request->operand_count;

	if (request->given[OPT_RAW] && request->given[OPT_JSON])
		return complain(EXIT_USAGE, "choose one of --raw and --json");
	for (int i = 0; i < count; i++)
		if (check_channel(request->operands[i]) != EXIT_SUCCESS)
			return EXIT_USAGE;
	if (!session_open(request->path))
		return EXIT_FAILURE;

	struct nudge_member *me = session_join(request->given[OPT_NAME],
	                                       request->given[OPT_DROP] ? NUDGE_MEMBER_DROP : 0);
	if (!me)
		return EXIT_FAILURE;
	for (int i = 0; i < count || i == 0; i++) {
		const char *channel = count ? request->operands[i] : "";
		int error = nudge_subscribe(
			me, channel, !count || is_channel_prefix(channel) ? NUDGE_PREFIX : 0, NULL);

		if (strchr(channel, '*'))
			log_line("the * in %s is no wildcard; a prefix ends in / . or :", channel);
		if (error < 0)
			return bus_failure("subscribe on", request->path, error);
	}
	log_line("listening on %s as member %" PRIu64, request->path, nudge_self(me));
	return print_messages(request, me);
}
