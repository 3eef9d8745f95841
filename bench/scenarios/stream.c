/*
 * stream.c: publishers send flat out, on each channel in turn. Every subscriber gets every message,
 * unless each has a channel to itself.
 * The clock runs until the last delivery, so that a deep queue earns nothing.
 */
#include <stdlib.h>

#include <nudge.h>

#include "common/alloc.h"
#include "harness/contest.h"
#include "harness/crew.h"
#include "harness/fatal.h"
#include "harness/rates.h"
#include "scenarios.h"
#include "transport/message.h"
#include "transport/transport.h"

#define MAX_PUBLISHERS 64
#define MAX_SUBSCRIBERS 1000
#define SMALL 64
#define LARGE 8192

enum {
	DELIVERIES,
	MESSAGES,
	BYTES
};

static struct list subscriber_counts, sizes, publisher_counts, channel_counts;
static bool one_reader_each;
static struct plan wanted; /* by the current contest */

static struct {
	_Atomic uint64_t sent, delivered;
} * shared;

static void run_publisher(int index)
{
	uint64_t number = 0;

	transport->join((struct endpoint){.sends_on = 0, .sender = index, .hears = NO_TOPIC});
	crew_ready();
	for (uint64_t last = 0; !last;) {
		last = crew_stopping() ? LAST_STAMP : 0;
		number++;
		for (int channel = 0; channel < plan.channels; channel++)
			transport->send(stamp_make(index, channel, number) | last);
	}
	shared->sent += number * plan.channels;
	crew_done();
	transport->leave();
}

static void run_subscriber(int index)
{
	int unfinished = plan.senders * channels_heard();
	uint64_t *counts = allocate(unfinished * sizeof *counts), delivered = 0;

	transport->join((struct endpoint){.sends_on = NO_TOPIC, .hears = 0, .receiver = index});
	crew_ready();
	for (; unfinished > 0; delivered++)
		if (!stamp_count(transport->receive(), index, counts))
			unfinished--;
	shared->delivered += delivered;
	crew_done();
	transport->leave();
	free(counts);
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

static void hold(int size, int publishers, int channels, int subscribers)
{
	wanted = (struct plan){.senders = publishers,
	                       .receivers = subscribers,
	                       .channels = channels,
	                       .one_reader_each = one_reader_each,
	                       .size = size};
	contest_hold(
		&(struct contest){.parameters = {
					  {"size", .number = size},
					  {"publishers", .number = publishers},
					  {"subscribers", .number = subscribers},
					  {"channels", .number = channels},
					  {"each_hears", .word = one_reader_each ? "one" : "all"},
				  }});
}

static void hold_series(int size, int publishers)
{
	for (int i = 0; i < channel_counts.count; i++) {
		int channels = channel_counts.at[i];

		if (one_reader_each)
			hold(size, publishers, channels, channels);
		else
			for (int j = 0; j < subscriber_counts.count; j++)
				hold(size, publishers, channels, subscriber_counts.at[j]);
	}
}

static void check_options(void)
{
	for (int i = 0; i < sizes.count; i++)
		if (sizes.at[i] % sizeof(uint64_t) != 0)
			fatal_usage("--size takes a multiple of 8, not %d", sizes.at[i]);
	if (!one_reader_each)
		return;
	if (channel_counts.count == 0 || subscriber_counts.count > 0)
		fatal_usage("--one-reader-each takes --channels in place of --subscribers");
	for (int i = 0; i < channel_counts.count; i++)
		if (channel_counts.at[i] > MAX_SUBSCRIBERS)
			fatal_usage("--one-reader-each takes at most %d channels, not %d",
			            MAX_SUBSCRIBERS, channel_counts.at[i]);
}

static void default_to(struct list *list, struct list values)
{
	if (list->count == 0)
		*list = values;
}

static void hold_contests(void)
{
	bool by_channels = channel_counts.count > 0;

	check_options();
	default_to(&channel_counts, (struct list){1, {1}});
	default_to(&subscriber_counts,
	           by_channels ? (struct list){1, {1}} : (struct list){3, {1, 10, 100}});
	/* Unless told otherwise, vary the size and the publishers one at a time. */
	if (sizes.count == 0 && publisher_counts.count == 0 && !by_channels) {
		hold_series(SMALL, 1);
		hold_series(LARGE, 1);
		hold_series(SMALL, 8);
		return;
	}
	default_to(&sizes, (struct list){1, {SMALL}});
	default_to(&publisher_counts, (struct list){1, {1}});
	for (int i = 0; i < sizes.count; i++)
		for (int j = 0; j < publisher_counts.count; j++)
			hold_series(sizes.at[i], publisher_counts.at[j]);
}

static const struct contender contenders[] = {
	{"zeromq", .driver = &zeromq_transport},
	{"iceoryx", &iceoryx_transport, .variant = ICEORYX_WAITSET},
	{"iceoryx-polling", &iceoryx_transport, .variant = ICEORYX_POLLING},
	{"aeron", .driver = &aeron_transport},
	{"nudge", &channel_transport, NUDGE_LATCH_AUTO,
         .rivals = {"zeromq", "iceoryx", "iceoryx-polling", "aeron"}},
	{"nudge-fd", &fd_transport, NUDGE_LATCH_AUTO, .rivals = {"nudge", "zeromq"}},
	{"nudge-waitset", &waitset_transport, NUDGE_LATCH_AUTO, .rivals = {"nudge", "zeromq"}},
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
         .least = 1, .most = MAX_SUBSCRIBERS},
	{"size", "BYTES,...", "of a message (64, then 8192)", .list = &sizes, .least = 8,
         .most = MAX_MESSAGE},
	{"publishers", "N,...", "publishing processes (1, then 8)", .list = &publisher_counts,
         .least = 1, .most = MAX_PUBLISHERS},
	{"channels", "N,...", "published on in turn (1)", .list = &channel_counts, .least = 1,
         .most = MAX_CHANNELS},
	{"one-reader-each", "", "give each channel a subscriber of its own",
         .flag = &one_reader_each},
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
