/*
 * join.c: two bridges with the same name are twins, and would repeat each other's messages. Each
 * joins before it looks for the other, so at least one of them sees its twin, and leaves.
 */
#include "join.h"

#include <inttypes.h>

#include "common/clock.h"
#include "common/named_bus.h"
#include "common/random.h"

enum {
	ATTEMPTS = 5
};

/* Returns the pid of a living member that has @name and is not @self, or 0. */
static int32_t find_twin(const struct nudge_bus *bus, nudge_id self, const char *name)
{
	struct member_row *rows;
	int count = list_members(bus, &rows);
	int32_t pid = 0;

	for (int i = 0; i < count && !pid; i++)
		if (rows[i].id != self && rows[i].info.alive &&
		    strcmp(rows[i].info.name, name) == 0)
			pid = rows[i].info.pid;
	free(rows);
	return pid;
}

static void check(int error, const char *verb, const struct config *config)
{
	if (error < 0)
		die(EXIT_FAILURE, "cannot %s the bus %s: %s", verb, config->bus,
		    nudge_strerror(error));
}

static struct nudge_member *join_alone(struct nudge_bus *bus, const struct bridge *bridge)
{
	const struct config *config = &bridge->config;
	struct nudge_member_options options = {
		.size = sizeof options,
		.name = bridge->name,
		/* Spinning would take the processor from the link, which it is waiting for. */
		.flags = NUDGE_MEMBER_NO_SPIN | NUDGE_MEMBER_NO_BARRIER |
	                 (config->drop ? NUDGE_MEMBER_DROP : 0),
	};

	for (int attempt = 1;; attempt++) {
		struct nudge_member *me;

		check(nudge_join(bus, &options, &me), "join", config);

		int32_t twin = find_twin(bus, nudge_self(me), bridge->name);

		if (!twin)
			return me;
		nudge_leave(me);
		if (attempt == ATTEMPTS)
			die(EXIT_FAILURE,
			    "pid %" PRId32
			    " already links this bus to %s, and a second bridge would "
			    "repeat messages; give all of the channels to one",
			    twin, config->engine->name);
		/* If each twin saw the other and left, a random pause lets one come back first. */
		sleep_for((int64_t)(10 + random_number() % 30) * MILLISECOND);
	}
}

struct nudge_member *join_as_bridge(struct nudge_bus *bus, const struct bridge *bridge)
{
	const struct config *config = &bridge->config;
	struct nudge_member *me = join_alone(bus, bridge);

	for (size_t i = 0; config->engine->two_way && i < config->channels.count; i++) {
		const struct channel *channel = &config->channels.items[i];

		check(nudge_subscribe(me, channel->name, channel->prefix ? NUDGE_PREFIX : 0, NULL),
		      "subscribe on", config);
	}
	return me;
}
