/* SPDX-License-Identifier: MIT */
/*
 * main.c: nudge-bridge carries a bus's channels through NATS, or feeds them from PostgreSQL.
 */
#include "bridge.h"

#include "common/fds.h"

#include <signal.h>
#include <unistd.h>

static struct bridge bridge;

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
