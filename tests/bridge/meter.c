/* SPDX-License-Identifier: MIT */
/*
 * meter.c: times messages from a source to a sink, for measure.py. Each is "bus:PATH",
 * "nats:URL" or "postgres:CONNINFO". Both are in this process, so they share its clock.
 *
 * Prints the median and 99th percentile of the latency in microseconds, and messages a second.
 * Fails if a message is lost, repeated or out of order.
 */
#include <nudge.h>

#include <libpq-fe.h>
#include <nats/nats.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/clock.h"
#include "support/gate.h"
#include "support/threads.h"

#define CHANNEL "meter"
#define PAYLOAD 64
#define PATIENCE_MS 60000
#define SAMPLES 300
#define PAUSE (1500 * US) /* between samples: the latency measured is that of a path at rest */
#define CHUNK 1000        /* messages sent at once for the rate; a transaction in PostgreSQL */
#define WINDOW 50000      /* messages under way, so that the rate is one that can be kept up */

struct end {
	struct nudge_member *member;
	natsConnection *nats, *nats_at_once; /* the first gathers messages for a millisecond */
	natsSubscription *subscription;
	PGconn *postgres;
};

static struct end source, sink;
static long total;
static struct gate *received; /* the count of messages, after each sample and each chunk */
static int64_t sent_at[SAMPLES], heard_at[SAMPLES], finished_at;

static void require(bool condition, const char *what)
{
	if (!condition) {
		fprintf(stderr, "meter: cannot %s\n", what);
		_Exit(EXIT_FAILURE);
	}
}

static void execute(PGconn *connection, const char *sql)
{
	PGresult *result = PQexec(connection, sql);

	require(result && PQresultStatus(result) != PGRES_FATAL_ERROR, "run a query");
	PQclear(result);
}

static void open_end(struct end *end, const char *address)
{
	const char *rest = strchr(address, ':') + 1;

	if (*address == 'b') {
		struct nudge_bus *bus;

		require(nudge_bus_open(rest, NULL, &bus) == 0, "open the bus");
		require(nudge_join(bus, NULL, &end->member) == 0, "join");
		require(end != &sink || nudge_subscribe(end->member, CHANNEL, 0, NULL) == 0,
		        "listen");
	} else if (*address == 'n') {
		natsOptions *options;

		require(natsOptions_Create(&options) == NATS_OK, "start libnats");
		natsOptions_SetURL(options, rest);
		natsOptions_SetTimeout(options, PATIENCE_MS);
		require(natsConnection_Connect(&end->nats, options) == NATS_OK, "connect");
		natsOptions_SetSendAsap(options, true);
		require(natsConnection_Connect(&end->nats_at_once, options) == NATS_OK, "connect");
		if (end == &sink)
			natsConnection_SubscribeSync(&end->subscription, end->nats, CHANNEL);
		require(natsConnection_FlushTimeout(end->nats, PATIENCE_MS) == NATS_OK, "listen");
	} else {
		end->postgres = PQconnectdb(rest);
		execute(end->postgres, end == &sink ? "LISTEN " CHANNEL : "SELECT");
	}
}

static void send_messages(long first, long count)
{
	natsConnection *nats = count == 1 ? source.nats_at_once : source.nats;
	char text[256];

	if (source.postgres) {
		snprintf(text, sizeof text,
		         "SELECT count(pg_notify('%s', lpad(n::text, %d))) "
		         "FROM generate_series(%ld, %ld) n",
		         CHANNEL, PAYLOAD, first, first + count - 1);
		execute(source.postgres, text);
		return;
	}
	for (long n = first; n < first + count; n++) {
		snprintf(text, sizeof text, "%*ld", PAYLOAD, n);
		if (nats)
			require(natsConnection_Publish(nats, CHANNEL, text, PAYLOAD) == 0,
			        "publish");
		else
			require(nudge_publish_wait(source.member, CHANNEL, text, PAYLOAD, 0,
			                           NUDGE_FOREVER) == 0,
			        "publish");
	}
}

static long receive_from_bus(void)
{
	struct nudge_message message;
	uint64_t reasons;

	for (;;) {
		while (nudge_receive(sink.member, &message) > 0)
			if (!(message.flags & NUDGE_GAP))
				return strtol(message.data, NULL, 10);
		require(nudge_wait(sink.member, PATIENCE_MS * MS, &reasons) == 0, "receive");
	}
}

static long receive_from_nats(void)
{
	natsMsg *message;

	require(natsSubscription_NextMsg(&message, sink.subscription, PATIENCE_MS) == 0, "receive");

	long number = strtol(natsMsg_GetData(message), NULL, 10);

	natsMsg_Destroy(message);
	return number;
}

static long receive_from_postgres(void)
{
	struct pollfd fd = {PQsocket(sink.postgres), POLLIN, 0};
	PGnotify *note;

	while (!(note = PQnotifies(sink.postgres)))
		require(poll(&fd, 1, PATIENCE_MS) > 0 && PQconsumeInput(sink.postgres), "receive");

	long number = strtol(note->extra, NULL, 10);

	PQfreemem(note);
	return number;
}

static void *receive_all(void *unused)
{
	for (long n = 0; n < total; n++) {
		long number = sink.member ? receive_from_bus()
		              : sink.nats ? receive_from_nats()
		                          : receive_from_postgres();

		require(number == n, "receive each message once and in order");
		if (n < SAMPLES)
			heard_at[n] = now();
		if (n < SAMPLES || (n + 1 - SAMPLES) % CHUNK == 0)
			gate_reach(received, (int)n + 1);
	}
	finished_at = now();
	return unused;
}

static int compare(const void *a, const void *b)
{
	return (*(const int64_t *)a > *(const int64_t *)b) -
	       (*(const int64_t *)a < *(const int64_t *)b);
}

int main(int argc, char **argv)
{
	require(argc == 4, "run without SOURCE SINK THOUSANDS-OF-MESSAGES");
	total = SAMPLES + strtol(argv[3], NULL, 10) * CHUNK;
	open_end(&sink, argv[2]);
	open_end(&source, argv[1]);
	received = gate_create();

	pthread_t receiver = start_thread_with(receive_all, NULL);

	for (long n = 0; n < SAMPLES; n++) {
		let_time_pass(PAUSE);
		gate_await(received, (int)n);
		sent_at[n] = now();
		send_messages(n, 1);
	}
	gate_await(received, SAMPLES);

	int64_t started_at = now();

	for (long n = SAMPLES; n < total; n += CHUNK) {
		gate_await(received, (int)n - WINDOW);
		send_messages(n, CHUNK);
	}
	result_of(receiver);

	int64_t took[SAMPLES];

	for (int n = 0; n < SAMPLES; n++)
		took[n] = heard_at[n] - sent_at[n];
	qsort(took, SAMPLES, sizeof *took, compare);

	int64_t median = took[SAMPLES / 2], tail = took[SAMPLES * 99 / 100];

	printf("%.1f %.1f %.0f\n", median / 1e3, tail / 1e3,
	       (total - SAMPLES) * 1e9 / (finished_at - started_at));
	fflush(stdout);
	nudge_leave(source.member);
	nudge_leave(sink.member);
	_Exit(EXIT_SUCCESS); /* libnats's threads are still running */
}
