/*
 * peer.c: a member of a named bus that the Python tests drive, through fixtures/peers.py.
 *
 *	peer BUS NAME
 *
 * It says "joined" on stderr, then obeys one command for each line of stdin and answers each with
 * a line, which may be empty. It leaves the bus when its input ends, and exits with 1 at the first
 * command that fails. The commands are in the table at the end.
 */
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <nudge.h>

#include "units.h"

#define PATIENCE (60 * SECOND)
#define MAX_PAYLOAD (64 * KIB)

static struct nudge_member *me;
static struct nudge_batch *batch;
static char *rest_of_line;

static const char *next_word(void)
{
	return rest_of_line ? strsep(&rest_of_line, " \n") : "";
}

static uint64_t next_number(void)
{
	return strtoull(next_word(), NULL, 10);
}

/* Each command returns 0, an error, or a count of members that it did not reach. */

static int subscribe(void)
{
	const char *channel = next_word();

	return nudge_subscribe(me, channel, next_number() ? NUDGE_PREFIX : 0, NULL);
}

static int publish(void)
{
	static char data[MAX_PAYLOAD];
	const char *channel = next_word();
	uint64_t tag = next_number();
	const char *hex = next_word();
	size_t size = strlen(hex) / 2;

	if (size > sizeof data)
		return -EMSGSIZE;
	for (size_t i = 0; i < size; i++)
		data[i] = (char)strtol((char[]){hex[2 * i], hex[2 * i + 1], 0}, NULL, 16);
	return nudge_publish_wait(me, channel, data, size, tag, PATIENCE);
}

static int publish_gap(void)
{
	const char *channel = next_word();

	return nudge_publish_gap(me, channel, next_number() ? NUDGE_PREFIX : 0, PATIENCE);
}

static int read_batch(void)
{
	int result = nudge_batch_rewind(batch, 0);

	for (const char *channel; result == 0 && *(channel = next_word());) {
		const char *text = next_word();

		result = nudge_batch_add(batch, channel, text, strlen(text), 0);
	}
	return result;
}

static int publish_batch(void)
{
	int error = read_batch();

	return error ? error : nudge_publish_batch(me, batch, PATIENCE);
}

static int prepare(void)
{
	int error = read_batch();

	return error ? error : nudge_prepare(me, batch, PATIENCE);
}

static int die_prepared(void)
{
	int error = prepare();

	if (!error)
		_exit(EXIT_SUCCESS);
	return error;
}

static int receive(void)
{
	struct nudge_message message;
	uint64_t reasons;
	int result;

	while ((result = nudge_receive(me, &message)) == 0)
		if ((result = nudge_wait(me, PATIENCE, &reasons)) < 0)
			break;
	if (result < 0)
		return result;
	printf("%s %" PRIu64 " %d %s", message.channel, message.tag,
	       (message.flags & NUDGE_LAST) != 0, (const char *)message.data);
	return 0;
}

static int drain(void)
{
	struct nudge_message message;
	int result;

	while ((result = nudge_receive(me, &message)) > 0)
		continue;
	return result;
}

static int await_reasons(void)
{
	uint64_t reasons;
	int error = nudge_wait(me, PATIENCE, &reasons);

	if (!error)
		printf("%#" PRIx64, reasons);
	return error;
}

static int pass_barrier(void)
{
	uint64_t barrier;
	int result = nudge_barrier_start(me, next_number(), &barrier);

	return result < 0 ? result : nudge_barrier_wait(me, barrier, PATIENCE, NULL, 0);
}

static const struct {
	const char *verb;
	int (*obey)(void);
} commands[] = {
	{"subscribe", subscribe},  /* CHANNEL IS_PREFIX */
	{"publish", publish},      /* CHANNEL TAG HEX */
	{"gap", publish_gap},      /* CHANNEL IS_PREFIX */
	{"batch", publish_batch},  /* CHANNEL TEXT... */
	{"prepare", prepare},      /* CHANNEL TEXT... */
	{"die", die_prepared},     /* CHANNEL TEXT...: prepare, and exit without leaving */
	{"receive", receive},      /* answers CHANNEL TAG IS_LAST TEXT */
	{"drain", drain},          /* discards the unread messages */
	{"wait", await_reasons},   /* answers the reasons */
	{"barrier", pass_barrier}, /* REASONS: fails unless every other member acknowledges */
};

static void obey(const char *verb)
{
	for (size_t i = 0; i < COUNT(commands); i++) {
		if (strcmp(verb, commands[i].verb) != 0)
			continue;

		int result = commands[i].obey();

		if (result < 0)
			errx(EXIT_FAILURE, "%s: %s", verb, nudge_strerror(result));
		if (result > 0)
			errx(EXIT_FAILURE, "%s: %d members were not reached", verb, result);
		putchar('\n');
		fflush(stdout);
		return;
	}
	errx(EXIT_FAILURE, "there is no command called '%s'", verb);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(EXIT_FAILURE, "usage: peer BUS NAME");

	/* If the bus is not there yet it is made small, so that a test can soon fill it. */
	struct nudge_bus_options limits = {.size = sizeof limits,
	                                   .members = 8,
	                                   .queue_size = 256 * KIB,
	                                   .backlog_limit = 64 * KIB};
	struct nudge_member_options options = {.size = sizeof options, .name = argv[2]};
	static char line[2 * MAX_PAYLOAD + KIB];
	struct nudge_bus *bus;
	int error = nudge_bus_open(argv[1], &limits, &bus);

	if (!error)
		error = nudge_join(bus, &options, &me);
	if (!error)
		error = nudge_batch_create(bus, 0, &batch);
	if (error)
		errx(EXIT_FAILURE, "%s: %s", argv[1], nudge_strerror(error));
	fputs("joined\n", stderr);
	while ((rest_of_line = fgets(line, sizeof line, stdin)))
		obey(next_word());
	nudge_batch_destroy(batch);
	nudge_leave(me);
	nudge_bus_close(bus);
	return EXIT_SUCCESS;
}
