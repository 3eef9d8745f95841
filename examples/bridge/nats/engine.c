/*
 * engine.c: carries messages through NATS. All frames go to one subject, and names travel inside
 * them. So a name is never a wildcard, a batch that spans channels stays whole, and each origin has
 * one order.
 */
#include <ctype.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "common/channel_name.h"
#include "common/log.h"
#include "link.h"
#include "nats/connect_options.h"
#include "nats/stream.h"

#define MAX_SUBJECT 255
#define LAST_FLUSH SECOND /* for the server to take what was sent before the bridge stops */

static natsConnection *connection;
static const char *subject;
static atomic_bool troubled; /* a hint from libnats's threads to look at the connection */

/* == On libnats's threads == */

static void on_message(natsConnection *from, natsSubscription *subscription, natsMsg *message,
                       void *data)
{
	(void)from, (void)subscription, (void)data;
	stream_receive(natsMsg_GetData(message), natsMsg_GetDataLength(message));
	natsMsg_Destroy(message);
}

static void on_closed(natsConnection *from, void *data)
{
	(void)from, (void)data;
	troubled = true;
	link_wake();
}

static void on_error(natsConnection *from, natsSubscription *subscription, natsStatus error,
                     void *data)
{
	(void)subscription, (void)error;
	on_closed(from, data);
}

/* == On the link's thread == */

/* A server that denies the subject keeps the connection, which then only seems to work. */
static bool healthy(void)
{
	const char *text;

	if (natsConnection_GetLastError(connection, &text) != NATS_OK)
		return link_fail("%s", text);
	return !natsConnection_IsClosed(connection) || link_fail("the connection was closed");
}

static bool succeeded(natsStatus status)
{
	return status == NATS_OK || (healthy() && link_fail("%s", explain_status(status)));
}

static bool send_frame(const void *frame, size_t size)
{
	return succeeded(natsConnection_Publish(connection, subject, frame, (int)size));
}

/* This is asked each time: the limit of the account or user comes later than the server's own. */
static size_t max_frame(void)
{
	return natsConnection_GetMaxPayload(connection);
}

static void carry(struct bridge *bridge, const struct sink *sink)
{
	static struct buffer batches;
	int64_t next_beat = now() + HEARTBEAT_INTERVAL;

	for (;;) {
		bool last_round = link_stopping();

		if (queue_take(&bridge->outbox, &batches) && !stream_send(sink, &batches))
			return;
		if (last_round) {
			natsConnection_FlushTimeout(connection, LAST_FLUSH / MILLISECOND);
			return;
		}
		if (atomic_exchange(&troubled, false) && !healthy())
			return;
		if (now() >= next_beat) {
			if (!stream_send_heartbeat(sink))
				return;
			stream_expire(bridge->config.timeout);
			next_beat = now() + HEARTBEAT_INTERVAL;
		}
		link_wait(-1, 0, next_beat);
	}
}

static natsStatus connect_to(const struct config *config, const struct target *target)
{
	natsOptions *options = NULL;
	natsStatus status = connect_options_create(&options, config, target);

	if (status == NATS_OK) {
		natsOptions_SetClosedCB(options, on_closed, NULL);
		natsOptions_SetErrorHandler(options, on_error, NULL);
		status = natsConnection_Connect(&connection, options);
	}
	natsOptions_Destroy(options);
	return status;
}

/* Returns the number of the attempt that succeeded, or -1. */
static int connect_to_any(const struct config *config)
{
	struct target target;
	bool refused = false;

	connection = NULL;
	for (int attempt = 0; !link_stopping() && servers_target(attempt, &target); attempt++) {
		natsStatus status = connect_to(config, &target);

		if (status == NATS_OK)
			return attempt;
		/* A refusal tells the operator more than that some other server is down. */
		if (!refused)
			link_fail("%s", explain_status(status));
		refused = refused || status != NATS_NO_SERVER;
	}
	return -1;
}

static void run(struct bridge *bridge)
{
	natsSubscription *subscription = NULL;
	struct sink sink = {.send = send_frame, .max_frame = max_frame};
	char url[4096];
	int attempt = connect_to_any(&bridge->config);

	if (attempt < 0)
		return;

	/* After the round trip the subscription is in force, and a denial has been heard. */
	if (succeeded(natsConnection_Subscribe(&subscription, connection, subject, on_message,
	                                       NULL)) &&
	    stream_send_heartbeat(&sink) &&
	    succeeded(natsConnection_FlushTimeout(connection,
	                                          bridge->config.timeout / MILLISECOND)) &&
	    succeeded(natsConnection_GetConnectedUrl(connection, url, sizeof url)) && healthy()) {
		link_live(host_of(url));
		carry(bridge, &sink);
	}
	servers_learn(attempt, connection);
	natsConnection_Close(connection);
	natsSubscription_Destroy(subscription);
	natsConnection_Destroy(connection);
}

/* Words of letters, digits, - and _, with single dots between them. */
static bool is_plain_subject(const char *text)
{
	char previous = '.';

	for (const char *c = text; *c; previous = *c++)
		if (*c == '.' ? previous == '.' : !isalnum((unsigned char)*c) && !strchr("-_", *c))
			return false;
	return previous != '.' && strlen(text) <= MAX_SUBJECT;
}

static void configure(struct bridge *bridge)
{
	struct config *config = &bridge->config;

	if (config->server_database)
		die(EXIT_USAGE, "--server-database is for --postgres; here, use --channel NAME/");
	subject = config->subject ? config->subject : "nudge";
	if (!is_plain_subject(subject))
		die(EXIT_USAGE,
		    "--subject needs up to %d letters, digits, - and _, in dotted words",
		    MAX_SUBJECT);
	for (size_t i = 0; i < config->channels.count; i++)
		config->channels.items[i].prefix =
			is_channel_prefix(config->channels.items[i].name);

	/* Two on one bus would export each other's imports, whatever their servers and subjects. */
	snprintf(bridge->name, sizeof bridge->name, "nudge-bridge nats");
	stream_init(&bridge->inbox);
	servers_parse(config->address);
	connect_options_check(config);
}

static void finish(void)
{
	nats_CloseAndWait(0);
}

const struct engine nats_engine = {
	.name = "NATS", .two_way = true, .configure = configure, .run = run, .finish = finish};
