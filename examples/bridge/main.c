/*
 * main.c: nudge-bridge, which carries a bus's channels through NATS, or feeds them from PostgreSQL.
 * bridge.h shows how its parts fit together.
 */
#include <ctype.h>
#include <signal.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/escape.h"
#include "common/fds.h"
#include "common/log.h"
#include "link.h"
#include "options.h"
#include "relay.h"

static struct bridge bridge;

/* Client libraries give errors of several lines. Each run of white space becomes one blank. */
static char *escape_and_join_lines(char *to, const char *text, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (!isspace((unsigned char)text[i]))
			to = escape_ascii(to, &text[i], 1);
		else if (i + 1 < size && !isspace((unsigned char)text[i + 1]))
			*to++ = ' ';
	}
	return to;
}

static void on_signal(int number)
{
	(void)number;
	relay_stop();
}

int main(int argc, char **argv)
{
	struct config *config = &bridge.config;
	struct sigaction action = {.sa_handler = on_signal};

	occupy_standard_fds();
	log_set_style(
		(struct log_style){.program = "nudge-bridge", .escape = escape_and_join_lines});
	out_of_memory_advice = "try a smaller --buffer";

	/* Threads inherit the mask, so the signals never interrupt a client library. */
	sigemptyset(&action.sa_mask);
	sigaddset(&action.sa_mask, SIGINT);
	sigaddset(&action.sa_mask, SIGTERM);
	pthread_sigmask(SIG_BLOCK, &action.sa_mask, NULL);
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	signal(SIGPIPE, SIG_IGN);

	parse_options(argc, argv, config);
	config->engine->configure(&bridge);
	channels_normalize(&config->channels);
	queue_init(&bridge.inbox, "the bus", relay_wake, config->buffer, &config->channels);
	queue_init(&bridge.outbox, "the link", link_wake, config->buffer, &config->channels);
	relay_open(&bridge);
	link_start(&bridge);
	pthread_sigmask(SIG_UNBLOCK, &action.sa_mask, NULL);

	int status = relay_run();

	if (!link_stop())
		_exit(status); /* exit() would tear down the library that the link is stuck in */
	return status;
}
