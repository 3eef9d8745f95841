/*
 * load.c: the load generator. It shares the processors with the server, so it is lean: a few
 * processes, the jobs, each drive their share of the connections from one epoll loop.
 * A notifier has one transaction in flight, as a pgbench client has. Each payload names its
 * notifier, its number and when it was sent, so a listener can check and time every notification.
 */
#include "load.h"

#include <inttypes.h>
#include <libpq-fe.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/clock.h"
#include "harness/crew.h"
#include "harness/fatal.h"
#include "harness/rates.h"
#include "servers.h"

/* A payload is three hexadecimal fields of these widths. */
#define NOTIFIER_DIGITS 4
#define NUMBER_DIGITS 8
#define TIME_DIGITS 16
#define PAYLOAD_LENGTH (NOTIFIER_DIGITS + NUMBER_DIGITS + TIME_DIGITS)

#define MAX_STATEMENT 64
#define MAX_EVENTS 256
#define NEVER INT64_MAX

struct client {
	PGconn *connection;
	int channel;
	char channel_name[20];

	/* A listener's. It is NULL in a notifier, which tells the two apart. */
	uint32_t *expected; /* the next number from each notifier of the channel */

	/* A notifier's. */
	int index; /* among those of its channel */
	uint32_t next_number;
	uint32_t reported; /* how many of its notifications are counted in `sent_on` */
	int64_t pause;     /* after each transaction */
	int64_t due;       /* when to send the next, or NEVER while one is in flight */
};

static struct workload work;
static int job_count, server_port;
static bool use_tls;

static struct {
	struct load_result result;
	atomic_int arrivals;                       /* calls of wait_for_all_jobs(), by all jobs */
	_Atomic uint64_t sent_on[MAX_CONNECTIONS]; /* notifications, for each channel */
	struct tally {
		uint64_t received;
		struct histogram latencies;
	} tallies[]; /* one for each job */
} * shared;

/* Each job has its own of these. */
static struct client listeners[MAX_CONNECTIONS], notifiers[MAX_CONNECTIONS];
static int listener_count, notifier_count, in_flight, poller;
static int64_t next_due;
static bool sending;
static struct tally *tally;

static void must_pq(bool worked, const struct client *client)
{
	if (worked)
		return;

	const char *message = PQerrorMessage(client->connection);

	fatal("%.*s", (int)strcspn(message, "\n"), message); /* any further lines are hints */
}

static void check_command(PGresult *result, const struct client *client)
{
	must_pq(PQresultStatus(result) == PGRES_COMMAND_OK, client);
	PQclear(result);
}

static void connect_client(struct client *client, int channel)
{
	char target[160];

	snprintf(target, sizeof target,
	         "hostaddr=127.0.0.1 port=%d user=" SERVER_ROLE
	         " dbname=postgres sslmode=%s gssencmode=disable",
	         server_port, use_tls ? "require" : "disable");
	client->connection = PQconnectdb(target);
	must_pq(PQstatus(client->connection) == CONNECTION_OK, client);
	client->channel = channel;
	snprintf(client->channel_name, sizeof client->channel_name, "channel_%d", channel);

	struct epoll_event event = {.events = EPOLLIN, .data.ptr = client};
	if (epoll_ctl(poller, EPOLL_CTL_ADD, PQsocket(client->connection), &event) != 0)
		fatal_errno("epoll_ctl");
}

static void add_listener(int channel)
{
	struct client *listener = &listeners[listener_count++];
	char statement[MAX_STATEMENT];

	connect_client(listener, channel);
	listener->expected = allocate(work.notifiers * sizeof *listener->expected);
	snprintf(statement, sizeof statement, "LISTEN %s", listener->channel_name);
	check_command(PQexec(listener->connection, statement), listener);
}

static void add_notifier(int channel, int index)
{
	struct client *notifier = &notifiers[notifier_count++];
	double pause = work.sleep > 0 ? work.sleep * pow(work.sleep_exp, channel) : 0;

	connect_client(notifier, channel);
	notifier->index = index;
	/* A pause need only outlast the trial. A longer one might overflow. */
	notifier->pause = (int64_t)(fmin(pause, in_seconds(options.duration) + 1) * SECOND);
}

/* Send a batch as one query, which makes it one transaction. */
static void notify(struct client *notifier, int64_t time)
{
	static char query[MAX_BATCH * MAX_STATEMENT];
	char *end = query;

	for (int i = 0; i < work.batch; i++)
		end += snprintf(end, MAX_STATEMENT, "NOTIFY %s, '%0*x%0*" PRIx32 "%0*" PRIx64 "';",
		                notifier->channel_name, NOTIFIER_DIGITS, notifier->index,
		                NUMBER_DIGITS, notifier->next_number++, TIME_DIGITS, time);
	must_pq(PQsendQuery(notifier->connection, query), notifier);
	notifier->due = NEVER;
	in_flight++;
}

static void notify_when_due(void)
{
	if (now() < next_due)
		return;
	next_due = NEVER;
	for (struct client *notifier = notifiers; notifier < notifiers + notifier_count;
	     notifier++) {
		if (notifier->due != NEVER && notifier->due <= now())
			notify(notifier, now());
		next_due = MIN(next_due, notifier->due);
	}
}

static void finish_transaction(struct client *notifier)
{
	in_flight--;
	if (!sending)
		return;
	if (notifier->pause > 0) {
		notifier->due = now() + notifier->pause;
		next_due = MIN(next_due, notifier->due);
	} else {
		notify(notifier, now());
	}
}

static void read_results(struct client *notifier)
{
	while (!PQisBusy(notifier->connection)) {
		PGresult *result = PQgetResult(notifier->connection);

		if (!result) {
			finish_transaction(notifier);
			return;
		}
		check_command(result, notifier);
	}
}

/*
 * This runs millions of times a second, where strtoull() would take time from the server.
 * In ASCII a digit's low four bits are its value. A letter has bit 6 set, and its value is 9 more.
 */
static uint64_t read_hex(const char *text, int digits)
{
	uint64_t value = 0;

	for (int i = 0; i < digits; i++)
		value = value << 4 | ((text[i] & 0xf) + 9 * (text[i] >> 6));
	return value;
}

/* Whether this is the next one from its notifier. If so, the one after it is expected. */
static bool accept_in_turn(struct client *listener, const PGnotify *notification)
{
	const char *payload = notification->extra;

	if (strcmp(notification->relname, listener->channel_name) != 0 ||
	    strlen(payload) != PAYLOAD_LENGTH)
		return false;

	uint64_t notifier = read_hex(payload, NOTIFIER_DIGITS);
	uint64_t number = read_hex(payload + NOTIFIER_DIGITS, NUMBER_DIGITS);
	return notifier < (uint64_t)work.notifiers && number == listener->expected[notifier]++;
}

static void read_notifications(struct client *listener)
{
	int64_t time = now();
	PGnotify *notification;

	while ((notification = PQnotifies(listener->connection))) {
		if (!accept_in_turn(listener, notification))
			fatal("a listener on %s got a notification out of turn",
			      listener->channel_name);
		const char *sent_at = notification->extra + NOTIFIER_DIGITS + NUMBER_DIGITS;
		histogram_add(&tally->latencies, time - read_hex(sent_at, TIME_DIGITS));
		tally->received++;
		PQfreemem(notification);
	}
}

static void serve_connections(int64_t timeout)
{
	struct epoll_event events[MAX_EVENTS];
	int count = epoll_wait(poller, events, MAX_EVENTS, (int)howmany(timeout, MILLISECOND));

	for (int i = 0; i < count; i++) {
		struct client *client = events[i].data.ptr;

		must_pq(PQconsumeInput(client->connection), client);
		if (client->expected)
			read_notifications(client);
		else
			read_results(client);
	}
}

/* Waits until every job has come this far. */
static void wait_for_all_jobs(void)
{
	static int calls;

	calls++;
	shared->arrivals++;
	while (shared->arrivals < calls * job_count)
		serve_connections(MILLISECOND);
}

/* Waits for all that any job has sent to reach this job's listeners. */
static void drain(void)
{
	uint64_t owed = 0;

	for (int i = 0; i < notifier_count; i++) {
		struct client *notifier = &notifiers[i];

		shared->sent_on[notifier->channel] += notifier->next_number - notifier->reported;
		notifier->reported = notifier->next_number;
	}
	wait_for_all_jobs();
	for (int i = 0; i < listener_count; i++)
		owed += shared->sent_on[listeners[i].channel];
	while (in_flight > 0 || tally->received < owed)
		serve_connections(SECOND);
}

/* A backend's first transaction is slow, as it loads caches and faults in pages. */
static void warm_up(int job)
{
	wait_for_all_jobs();
	for (int i = 0; i < notifier_count; i++) {
		notify(&notifiers[i], now());
		notifiers[i].due = 0;
	}
	drain();
	wait_for_all_jobs();
	memset(tally, 0, sizeof *tally);
	if (job != 0)
		return;
	memset(shared->sent_on, 0, sizeof shared->sent_on);
	/* Like read_counters(), this fails harmlessly on a server that has none. */
	PQclear(PQexec(notifiers[0].connection, "SELECT pg_reset_async_wakeup_stats()"));
}

static void read_counters(PGconn *connection)
{
	PGresult *result = PQexec(connection, "SELECT * FROM pg_get_async_wakeup_stats()");

	for (int i = 0; i < COUNTERS; i++) {
		int column = PQntuples(result) == 1 ? PQfnumber(result, counter_names[i]) : -1;

		shared->result.counters[i] =
			column < 0 ? NAN : strtod(PQgetvalue(result, 0, column), NULL);
	}
	PQclear(result);
}

static void run_job(int job)
{
	tally = &shared->tallies[job];
	poller = epoll_create1(0);
	if (poller < 0)
		fatal_errno("epoll_create1");
	for (int i = job; i < work.channels * work.listeners; i += job_count)
		add_listener(i / work.listeners);
	for (int i = job; i < work.channels * work.notifiers; i += job_count)
		add_notifier(i / work.notifiers, i % work.notifiers);
	warm_up(job);

	crew_ready();
	for (sending = true; sending; sending = !crew_stopping()) {
		notify_when_due();
		int64_t until_due = next_due - now();
		serve_connections(MAX(0, MIN(until_due, 5 * MILLISECOND)));
	}
	drain();
	crew_done();

	if (job == 0)
		read_counters(notifiers[0].connection);
	for (int i = 0; i < notifier_count; i++)
		PQfinish(notifiers[i].connection);
	for (int i = 0; i < listener_count; i++) {
		PQfinish(listeners[i].connection);
		free(listeners[i].expected);
	}
	close(poller);
}

const struct load_result *load_run(const struct workload *workload, int jobs, int port, bool tls,
                                   struct outcome *outcome)
{
	struct crew_times times;

	work = *workload;
	job_count = jobs;
	server_port = port;
	use_tls = tls;
	shared = crew_memory(sizeof *shared + jobs * sizeof(struct tally));
	for (int job = 0; job < jobs; job++)
		crew_add(run_job, job);
	if (!crew_run(outcome, &times))
		return NULL;

	struct load_result *result = &shared->result;
	result->time = times.until_done;
	for (int channel = 0; channel < work.channels; channel++)
		result->sent += shared->sent_on[channel];
	for (int job = 0; job < jobs; job++) {
		result->received += shared->tallies[job].received;
		histogram_merge(&result->latencies, &shared->tallies[job].latencies);
	}
	return result;
}
