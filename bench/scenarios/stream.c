/*
 * stream.c: publishers send flat out, and every subscriber gets every message.
 * The clock runs until the last delivery, so that a deep queue earns nothing.
 */
#include <nudge.h>

#include "harness/contest.h"
#include "harness/crew.h"
#include "harness/fatal.h"
#include "harness/rates.h"
#include "scenarios.h"
#include "transport/message.h"
#include "transport/transport.h"

#define MAX_PUBLISHERS 64
#define PUBLISHER_SHIFT 48 /* a stamp has its publisher above this bit, and its number below */
#define SMALL 64
#define LARGE 8192

enum {
	DELIVERIES,
	MESSAGES,
	BYTES
};

static struct list subscriber_counts = {3, {1, 10, 100}}, sizes, publisher_counts;
static struct plan wanted; /* by the current contest */

static struct {
	_Atomic uint64_t sent, delivered;
} * shared;

static uint64_t first_stamp(uint64_t publisher)
{
	return publisher << PUBLISHER_SHIFT | 1;
}

static void run_publisher(int index)
{
	uint64_t stamp = first_stamp(index);

	transport->join((struct endpoint){.sends_on = 0, .sender = index, .hears = NO_TOPIC});
	crew_ready();
	while (!crew_stopping())
		transport->send(stamp++);
	transport->send(stamp | LAST_STAMP);
	shared->sent += stamp - first_stamp(index) + 1;
	crew_done();
	transport->leave();
}

static void run_subscriber(int index)
{
	uint64_t expected[MAX_PUBLISHERS], delivered = 0;

	(void)index;
	for (int i = 0; i < MAX_PUBLISHERS; i++)
		expected[i] = first_stamp(i);
	transport->join((struct endpoint){.sends_on = NO_TOPIC, .hears = 0});
	crew_ready();
	for (int publishing = plan.senders; publishing > 0; delivered++) {
		uint64_t stamp = transport->receive();

		if (!stamp_check(stamp, expected[(stamp >> PUBLISHER_SHIFT) % MAX_PUBLISHERS]++))
			publishing--;
	}
	shared->delivered += delivered;
	crew_done();
	transport->leave();
}

static void trial(const struct contender *contender, struct outcome *outcome)
{
	struct crew_times times;

	if (!transport_open(contender, wanted, outcome))
		return;
	shared = crew_memory(sizeof *shared);
	for (int i = 0; i < plan.senders; i++)
		crew_add(run_publisher, i);
	for (int i = 0; i < plan.receivers; i++)
		crew_add(run_subscriber, i);
	if (!crew_run(outcome, &times))
		return;
	outcome->values[DELIVERIES] = per_second(shared->delivered, times.until_done);
	outcome->values[MESSAGES] = per_second(shared->sent, times.until_done);
	outcome->values[BYTES] = outcome->values[DELIVERIES] * (double)plan.size;
}

static void hold_series(int size, int publishers)
{
	for (int i = 0; i < subscriber_counts.count; i++) {
		int subscribers = subscriber_counts.at[i];

		wanted = (struct plan){
			.senders = publishers, .receivers = subscribers, .size = size};
		contest_hold(
			&(struct contest){.parameters = {{"size", .number = size},
		                                         {"publishers", .number = publishers},
		                                         {"subscribers", .number = subscribers}}});
	}
}

static void hold_contests(void)
{
	/* Unless told otherwise, vary the size and the publishers one at a time. */
	if (sizes.count == 0 && publisher_counts.count == 0) {
		hold_series(SMALL, 1);
		hold_series(LARGE, 1);
		hold_series(SMALL, 8);
		return;
	}
	if (sizes.count == 0)
		sizes = (struct list){1, {SMALL}};
	if (publisher_counts.count == 0)
		publisher_counts = (struct list){1, {1}};
	for (int i = 0; i < sizes.count; i++)
		if (sizes.at[i] % sizeof(uint64_t) != 0)
			fatal_usage("--size takes a multiple of 8, not %d", sizes.at[i]);
	for (int i = 0; i < sizes.count; i++)
		for (int j = 0; j < publisher_counts.count; j++)
			hold_series(sizes.at[i], publisher_counts.at[j]);
}

static const struct contender contenders[] = {
	{"zeromq", .driver = &zeromq_transport},
	{"iceoryx", &iceoryx_transport, .variant = ICEORYX_WAITSET},
	{"iceoryx-polling", &iceoryx_transport, .variant = ICEORYX_POLLING},
	{"nudge", &channel_transport, NUDGE_LATCH_AUTO,
         .rivals = {"zeromq", "iceoryx", "iceoryx-polling"}},
	{0},
};

static const struct metric metrics[] = {
	[DELIVERIES] = {"per_second", "delivered/s", UNIT_COUNT},
	[MESSAGES] = {"sent_per_second", "sent/s", UNIT_COUNT},
	[BYTES] = {"bytes_per_second", "bytes/s", UNIT_COUNT},
	{0},
};

static const struct setting settings[] = {
	{"subscribers", "N,...", "subscribing processes (1,10,100)", .list = &subscriber_counts,
         .least = 1, .most = 1000},
	{"size", "BYTES,...", "of a message (64, then 8192)", .list = &sizes, .least = 8,
         .most = MAX_MESSAGE},
	{"publishers", "N,...", "publishing processes (1, then 8)", .list = &publisher_counts,
         .least = 1, .most = MAX_PUBLISHERS},
	{0},
};

const struct scenario stream_scenario = {
	.name = "stream",
	.summary = "Deliveries a second from publishers to subscribers",
	.settings = settings,
	.contenders = contenders,
	.metrics = metrics,
	.hold_contests = hold_contests,
	.trial = trial,
};
