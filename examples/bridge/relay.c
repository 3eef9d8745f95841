/*
 * relay.c: the bridge as a member. It moves batches from the bus to the outbox, and from the inbox
 * to the bus, and waits for nothing but the bus.
 *
 * Nothing loops: it skips what it published itself, and no other bridge exports from its bus.
 */
#include "relay.h"

#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/named_bus.h"
#include "join.h"

#define WAKE NUDGE_REASON(0) /* means nothing by itself, so others may broadcast it */
#define TICK SECOND /* the longest wait, after which it checks that the bus is still there */
#define ROUND 1024  /* messages exported between looks at the inbox */

static struct bridge *bridge;
static struct nudge_bus *bus;
static struct nudge_member *me;
static nudge_id self; /* other threads use this, never `me` */
static struct nudge_batch *incoming;
static struct buffer outgoing; /* the start of a batch whose end has not been received yet */
static atomic_bool stopping;
static int status;

void relay_wake(void)
{
	nudge_send(bus, self, WAKE);
}

void relay_stop(void)
{
	stopping = true;
	relay_wake();
}

static void give_up(const char *cause)
{
	if (status == EXIT_SUCCESS)
		log_line("cannot go on with the bus %s: %s", bridge->config.bus, cause);
	status = EXIT_FAILURE;
	stopping = true;
}

/* == From the bus == */

static void export_gap(const struct channel *gap)
{
	record_append_gap(&outgoing, gap->name, gap->prefix);
}

/* Returns false if nudge_receive() gave 0 or an error. */
static bool export_round(void)
{
	struct nudge_message message;
	int got = 0;

	for (int i = 0; i < ROUND && (got = nudge_receive(me, &message)) > 0; i++) {
		bool last = message.flags & (NUDGE_LAST | NUDGE_GAP);
		/* A gap without a channel says that --drop has made us miss messages. */
		bool dropped = !*message.channel;

		if (message.sender == self && !dropped)
			continue;
		if (message.flags & NUDGE_GAP) {
			/* A batch that a gap cuts short is lost as a whole. */
			outgoing.size = 0;
			channels_overlap(&bridge->config.channels, message.channel,
			                 dropped || message.flags & NUDGE_PREFIX, export_gap);
		} else {
			record_append(&outgoing, last ? RECORD_LAST : 0, message.channel,
			              message.data, message.size, message.tag);
		}
		if (last) {
			queue_push(&bridge->outbox, outgoing.data, outgoing.size);
			outgoing.size = 0;
		}
	}
	if (got < 0)
		give_up(nudge_strerror(got));
	return got > 0;
}

/* Wait for any reason, export what has come, and now and then check that the bus is there. */
static void wait_and_export(int64_t timeout)
{
	static int64_t next_check;
	uint64_t reasons;
	int result = nudge_wait(me, timeout, &reasons);

	if (result < 0 && result != -ETIMEDOUT)
		give_up(nudge_strerror(result));
	export_round();
	if (now() >= next_check) {
		next_check = now() + TICK;
		if (nudge_bus_stale(bus) > 0)
			give_up("it was removed or replaced");
	}
}

/* == To the bus == */

/* Returns whether to try again after a publish that gave @result, having waited for room. */
static bool retry_when_room(int result)
{
	static int64_t held_since, logged;
	struct nudge_member_info holder = {.size = sizeof holder};

	/* -EDEADLK means that we are ourselves behind, which exporting mends. */
	if ((result != -EAGAIN && result != -EDEADLK) || stopping) {
		if (result > 0)
			log_seldom(&logged, "cannot wake %d subscribers; run as their user",
			           result);
		if (result < 0 && !stopping)
			give_up(nudge_strerror(result));
		held_since = 0;
		return false;
	}
	if (!held_since)
		held_since = now();
	if (now() - held_since >= TICK && nudge_describe(bus, nudge_held_by(me), &holder) == 0)
		log_seldom(&logged, "waiting for member '%s' (pid %" PRId32 "), which is behind",
		           holder.name, holder.pid);
	/* If the member that holds us up dies, only another attempt finds out. */
	wait_and_export(TICK);
	return true;
}

static void import_gap(const struct channel *gap)
{
	while (retry_when_room(nudge_publish_gap(me, gap->name, gap->prefix ? NUDGE_PREFIX : 0, 0)))
		continue;
}

/* Publish, as one batch, the part of the batch at *@at that is on our channels. Move past it. */
static void import_batch(const char **at, const char *end)
{
	static int64_t logged;
	const struct channels *set = &bridge->config.channels;
	struct record record = {0};
	int error = 0;

	nudge_batch_rewind(incoming, 0);
	while (!(record.flags & RECORD_LAST) && record_read(at, end, &record)) {
		if (record.flags & RECORD_GAP)
			channels_overlap(set, record.channel, record.flags & RECORD_PREFIX,
			                 import_gap);
		else if (!error && channels_contain(set, record.channel))
			error = nudge_batch_add(incoming, record.channel, record.data, record.size,
			                        record.tag);
	}
	if (error) {
		log_seldom(&logged, "dropping a batch that this bus's limits refuse: %s",
		           nudge_strerror(error));
		channels_overlap(set, "", true, import_gap);
	} else if (nudge_batch_mark(incoming) > 0) {
		while (retry_when_room(nudge_publish_batch(me, incoming, 0)))
			continue;
	}
}

/* What was published before the signal still goes out. */
static void export_rest(void)
{
	int64_t until = now() + TICK;

	/* Once between two waits, nudge_receive() may return 0 though messages are left. */
	for (int zeros = 0; zeros < 2 && now() < until;)
		zeros += !export_round();
}

int relay_run(void)
{
	struct buffer batches = {0};

	while (!stopping) {
		if (!queue_take(&bridge->inbox, &batches)) {
			wait_and_export(TICK);
			continue;
		}
		for (const char *at = batches.data, *end = at + batches.size;
		     at < end && !stopping;) {
			import_batch(&at, end);
			wait_and_export(0);
		}
	}
	export_rest();
	buffer_free(&batches);
	nudge_leave(me);
	return status;
}

void relay_open(struct bridge *owner)
{
	const struct config *config = &owner->config;

	bridge = owner;
	bus = open_named_bus(config->bus, config->existing, (struct nudge_bus_options){0});
	if (!bus)
		exit(EXIT_FAILURE);

	int error = nudge_batch_create(bus, 0, &incoming);

	if (error < 0)
		die(EXIT_FAILURE, "cannot use the bus %s: %s", config->bus, nudge_strerror(error));
	me = join_as_bridge(bus, bridge);
	self = nudge_self(me);
}
