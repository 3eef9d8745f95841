/*
 * listener.c: hears the notifications of commits.py, and checks every one.
 *
 *	postgres-listener bus PATH        a member of that bus, on channel c0
 *	postgres-listener sql CONNINFO N  N connections, each on a channel of its own, from c0 up
 *
 * A payload is a row's id and how often it has been updated, so for each row the counts must come
 * as 1, 2, 3... The listener prints "ready", and once each channel has had "end", how many it
 * heard. It exits with 1 at anything else.
 */
#include <err.h>
#include <libpq-fe.h>
#include <nudge.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>

enum {
	ROWS = 1000,
	EVENTS = 64,
};

static long counts[ROWS], heard, ended;

static void check(const char *payload)
{
	char *rest;
	unsigned long row = strtoul(payload, &rest, 10);

	if (strcmp(payload, "end") == 0)
		ended++;
	else if (row < ROWS && strtol(rest, NULL, 10) == ++counts[row])
		heard++;
	else
		errx(1, "\"%s\" is out of order", payload);
}

static void say_ready(void)
{
	puts("ready");
	fflush(stdout);
}

static int must(int result)
{
	if (result < 0)
		errx(1, "%s", nudge_strerror(result));
	return result;
}

static void listen_on_bus(const char *path)
{
	struct nudge_bus_options options = {.size = sizeof options, .flags = NUDGE_BUS_EXISTING};
	struct nudge_bus *bus;
	struct nudge_member *me;
	struct nudge_message message;
	uint64_t reasons;

	must(nudge_bus_open(path, &options, &bus));
	must(nudge_join(bus, NULL, &me));
	must(nudge_subscribe(me, "postgres/c0", 0, NULL));
	say_ready();
	while (!ended) {
		must(nudge_wait(me, NUDGE_FOREVER, &reasons));
		while (must(nudge_receive(me, &message))) {
			if (message.flags & NUDGE_GAP)
				errx(1, "there was a gap");
			check(message.data);
		}
	}
	nudge_leave(me);
	nudge_bus_close(bus);
}

static void add_connection(int epoll, const char *conninfo, long channel)
{
	PGconn *connection = PQconnectdb(conninfo);
	struct epoll_event event = {.events = EPOLLIN, .data.ptr = connection};
	char sql[32];

	snprintf(sql, sizeof sql, "LISTEN c%ld", channel);

	PGresult *result = PQexec(connection, sql);

	if (PQresultStatus(result) != PGRES_COMMAND_OK)
		errx(1, "%s", PQerrorMessage(connection));
	PQclear(result);
	if (epoll_ctl(epoll, EPOLL_CTL_ADD, PQsocket(connection), &event) < 0)
		err(1, "epoll_ctl");
}

static void read_connection(PGconn *connection)
{
	if (!PQconsumeInput(connection))
		errx(1, "%s", PQerrorMessage(connection));
	for (PGnotify *note; (note = PQnotifies(connection)); PQfreemem(note))
		check(note->extra);
}

static void listen_in_sql(const char *conninfo, long channels)
{
	struct epoll_event events[EVENTS];
	int epoll = epoll_create1(0);

	for (long i = 0; i < channels; i++)
		add_connection(epoll, conninfo, i);
	say_ready();
	while (ended < channels)
		for (int n = epoll_wait(epoll, events, EVENTS, -1); n > 0; n--)
			read_connection(events[n - 1].data.ptr);
}

int main(int argc, char **argv)
{
	if (argc == 3 && strcmp(argv[1], "bus") == 0)
		listen_on_bus(argv[2]);
	else if (argc == 4 && strcmp(argv[1], "sql") == 0)
		listen_in_sql(argv[2], strtol(argv[3], NULL, 10));
	else
		errx(2, "usage: postgres-listener bus PATH | sql CONNINFO CHANNELS");
	printf("%ld\n", heard);
	return 0;
}
