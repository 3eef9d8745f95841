/*
 * stalled.c: the rate of a healthy pair, on a bus whose other members have stopped reading.
 * Those are owed all that the bus will take for them, and afterwards they must get all of it.
 */
#include <errno.h>
#include <stdio.h>

#include "harness/bus.h"
#include "harness/contest.h"
#include "harness/crew.h"
#include "harness/rates.h"
#include "scenarios.h"
#include "transport/message.h"

#define MAX_STALLED 250
#define LARGEST_BATCH (1 << 20) /* the bus's default */
#define PART 32704              /* a batch of 32 such messages is nearly the largest */

static struct list member_counts = {3, {1, 16, MAX_STALLED}};
static struct list sizes = {4, {0, 64, 8192, LARGEST_BATCH}};

/* Of the current contest. A publish is of `parts` messages, which have plan.size bytes each. */
static int members, channels, parts;

static _Atomic uint64_t *delivered;

/* Publishes the next `parts` stamps, as one batch. Return: false if that was refused. */
static bool publish(struct nudge_member *me, const char *channel, uint64_t stamp, int64_t timeout)
{
	static OWN_LINE uint64_t payload[MAX_MESSAGE / sizeof stamp];
	static struct nudge_batch *batch;
	int result;

	if (parts == 1) {
		message_fill(payload, stamp);
		result = nudge_publish_wait(me, channel, payload, plan.size, stamp, timeout);
		return result != -EAGAIN && must(result, "nudge_publish_wait") >= 0;
	}
	if (!batch)
		must(nudge_batch_create(bus, 0, &batch), "nudge_batch_create");
	nudge_batch_rewind(batch, 0);
	for (int i = 0; i < parts; i++, stamp++) {
		message_fill(payload, stamp);
		must(nudge_batch_add(batch, channel, payload, plan.size, stamp), "nudge_batch_add");
	}
	result = nudge_publish_batch(me, batch, timeout);
	return result != -EAGAIN && must(result, "nudge_publish_batch") >= 0;
}

/* Return: whether its sender will send more. */
static bool check(const struct nudge_message *message, uint64_t expected)
{
	if (plan.size && message_check(message->data, message->size) != message->tag)
		fatal("a message arrived with another's payload");
	return stamp_check(message->tag, expected);
}

static void run_publisher(int unused)
{
	struct nudge_member *me = bus_join(NUDGE_LATCH_AUTO, 0);
	uint64_t stamp = 1;

	(void)unused;
	crew_ready();
	for (; !crew_stopping(); stamp += parts)
		publish(me, "healthy", stamp, NUDGE_FOREVER);
	publish(me, "healthy", stamp | LAST_STAMP, NUDGE_FOREVER);
	crew_done();
	nudge_leave(me);
}

static void run_subscriber(int unused)
{
	struct nudge_member *me = bus_join(NUDGE_LATCH_AUTO, 0);
	struct nudge_message message;
	uint64_t stamp = 1, reasons;

	(void)unused;
	must(nudge_subscribe(me, "healthy", 0, NULL), "nudge_subscribe");
	crew_ready();
	do
		while (must(nudge_receive(me, &message), "nudge_receive") == 0)
			must(nudge_wait(me, NUDGE_FOREVER, &reasons), "nudge_wait");
	while (check(&message, stamp++));
	*delivered = stamp - 1;
	crew_done();
	nudge_leave(me);
}

static void resume(struct nudge_member *member, uint64_t sent)
{
	struct nudge_message message;
	uint64_t heard = 0;

	while (must(nudge_receive(member, &message), "nudge_receive") > 0)
		check(&message, ++heard);
	if (heard != sent)
		fatal("a stalled member got %ju of %ju messages", (uintmax_t)heard,
		      (uintmax_t)sent);
	nudge_leave(member);
}

static void run_stalled(int unused)
{
	struct nudge_member *me = bus_join(NUDGE_LATCH_AUTO, 0), *stalled[MAX_STALLED] = {0};
	uint64_t sent[MAX_STALLED] = {0};
	char names[MAX_STALLED][24];

	(void)unused;
	for (int i = 0; i < members; i++) {
		snprintf(names[i], sizeof names[i], "stalled-%d", i % channels);
		stalled[i] = bus_join(NUDGE_LATCH_AUTO, 0);
		must(nudge_subscribe(stalled[i], names[i], 0, NULL), "nudge_subscribe");
	}
	for (int i = 0; i < channels; i++)
		while (publish(me, names[i], sent[i] + 1, 0))
			sent[i] += parts;
	crew_ready();
	crew_done();
	for (int i = 0; i < members; i++)
		resume(stalled[i], sent[i % channels]);
	nudge_leave(me);
}

static void trial(const struct contender *contender, struct outcome *outcome)
{
	struct crew_times times;

	delivered = crew_memory(sizeof *delivered);
	bus_create(0, 0);
	crew_add(run_publisher, 0);
	crew_add(run_subscriber, 0);
	if (contender->variant)
		crew_add(run_stalled, 0);
	if (crew_run(outcome, &times))
		outcome->values[0] = per_second(*delivered, times.until_done);
}

static void hold(int size, int member_count, int channel_count)
{
	parts = size > MAX_MESSAGE ? size / PART : 1;
	plan = (struct plan){.size = parts > 1 ? PART : size}; /* for message.h */
	members = member_count;
	channels = channel_count;
	contest_hold(&(struct contest){.parameters = {{"size", .number = size},
	                                              {"stalled", .number = members},
	                                              {"channels", .number = channels}}});
}

static void hold_contests(void)
{
	for (int i = 0; i < sizes.count; i++)
		if (sizes.at[i] % sizeof(uint64_t) != 0)
			fatal_usage("--size takes a multiple of 8, not %d", sizes.at[i]);
	for (int i = 0; i < sizes.count; i++)
		for (int j = 0; j < member_counts.count; j++) {
			hold(sizes.at[i], member_counts.at[j], 1);
			if (member_counts.at[j] > 1)
				hold(sizes.at[i], member_counts.at[j], member_counts.at[j]);
		}
}

/* The variant says whether the stalled members are there. */
static const struct contender contenders[] = {
	{"nudge-alone", .variant = false},
	{"nudge", .variant = true, .rivals = {"nudge-alone"}},
	{0},
};

static const struct metric metrics[] = {
	{"per_second", "delivered/s", UNIT_COUNT},
	{0},
};

static const struct setting settings[] = {
	{"members", "N,...", "stalled, on one channel and on one each (1,16,250)",
         .list = &member_counts, .least = 1, .most = MAX_STALLED},
	{"size", "BYTES,...", "of a message, or past 65536 a batch (0,64,8192,1048576)",
         .list = &sizes, .least = 0, .most = LARGEST_BATCH},
	{0},
};

const struct scenario stalled_scenario = {
	.name = "stalled",
	.summary = "Deliveries a second between a pair, beside members that have stopped reading",
	.settings = settings,
	.contenders = contenders,
	.metrics = metrics,
	.hold_contests = hold_contests,
	.trial = trial,
};
