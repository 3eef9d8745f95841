/*
 * idle.c: what idle members, who sleep subscribed to other channels, add to the cost of a publish.
 * They are the threads of one process. Their rival, nudge-alone, does the same work without them
 * on a bus of the default size.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/alloc.h"
#include "common/clock.h"
#include "harness/bus.h"
#include "harness/contest.h"
#include "harness/cpus.h"
#include "harness/crew.h"
#include "harness/fatal.h"
#include "scenarios.h"
#include "transport/message.h"
#include "transport/transport.h"

#define MESSAGE_SIZE 64
#define STACK_SIZE ((size_t)256 << 10)
#define LEAVE NUDGE_REASON(0)

/* A member's filter wrongly matches a few channel names, so it takes many to show how often. */
#define MANY_CHANNELS 1000

enum {
	COST,
	WAKE_CALLS,
	IDLE_WAKEUPS
};

static struct list member_counts, subscription_counts;
static int members, subscriptions, channel_count;
static char channels[MANY_CHANNELS][16];

static struct {
	atomic_int subscribed;
	_Atomic uint64_t idle_wakeups;
	uint64_t published, wake_calls;
} * shared;

static void run_publisher(int processor)
{
	struct nudge_member *me = bus_join(NUDGE_LATCH_AUTO, 0);
	uint64_t payload[MESSAGE_SIZE / sizeof(uint64_t)], count = 0;
	int next = 0;

	cpus_pin(processor);
	crew_ready();
	for (bool last = false; !last;) {
		last = crew_stopping();
		message_fill(payload, ++count | (last ? LAST_STAMP : 0));
		must(nudge_publish_wait(me, channels[next], payload, sizeof payload, 0,
		                        NUDGE_FOREVER),
		     "nudge_publish_wait");
		if (++next == channel_count)
			next = 0;
	}
	shared->published = count;
	shared->wake_calls = bus_stats().wake_calls; /* before the idle ones are woken to leave */
	crew_done();
	nudge_leave(me);
}

static void run_subscriber(int processor)
{
	struct nudge_member *me = bus_join(NUDGE_LATCH_AUTO, 0);
	struct nudge_message message;
	uint64_t reasons, count = 0;

	for (int i = 0; i < channel_count; i++)
		must(nudge_subscribe(me, channels[i], 0, NULL), "nudge_subscribe");
	cpus_pin(processor);
	crew_ready();
	do {
		while (must(nudge_receive(me, &message), "nudge_receive") == 0)
			must(nudge_wait(me, NUDGE_FOREVER, &reasons), "nudge_wait");
	} while (stamp_check(message_check(message.data, message.size), ++count));
	crew_done();
	nudge_leave(me);
}

/* Does not spin, so that it is asleep by the start. */
static void *run_idle_member(void *index)
{
	struct nudge_member *me = bus_join(NUDGE_LATCH_AUTO, NUDGE_MEMBER_NO_SPIN);
	struct nudge_message message;
	uint64_t reasons;

	for (int i = 0; i < subscriptions; i++) {
		char channel[32];

		snprintf(channel, sizeof channel, "other-%d-%d", (int)(intptr_t)index, i);
		must(nudge_subscribe(me, channel, 0, NULL), "nudge_subscribe");
	}
	shared->subscribed++;
	do {
		if (must(nudge_receive(me, &message), "nudge_receive") > 0)
			fatal("an idle member got a message on %s", message.channel);
		must(nudge_wait(me, NUDGE_FOREVER, &reasons), "nudge_wait");
		shared->idle_wakeups += !(reasons & LEAVE);
	} while (!(reasons & LEAVE));
	nudge_leave(me);
	return NULL;
}

static void run_idle_members(int count)
{
	pthread_t *threads = allocate(count * sizeof *threads);
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	for (intptr_t i = 0; i < count; i++)
		must(-pthread_create(&threads[i], &attributes, run_idle_member, (void *)i),
		     "pthread_create");
	do
		sleep_for(20 * MILLISECOND); /* time for the last of them to fall asleep */
	while (shared->subscribed < count);

	crew_ready();
	crew_done();
	must(nudge_broadcast(bus, LEAVE), "nudge_broadcast");
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	pthread_attr_destroy(&attributes);
	free(threads);
}

static void trial(const struct contender *contender, struct outcome *outcome)
{
	int idle_members = contender->variant ? members : 0;
	struct crew_times times;

	plan = (struct plan){.size = MESSAGE_SIZE}; /* for message.h: no transport is opened */
	shared = crew_memory(sizeof *shared);
	bus_create(idle_members + 2, 0);
	crew_add(run_publisher, 0);
	crew_add(run_subscriber, 1);
	if (idle_members > 0)
		crew_add(run_idle_members, idle_members);
	if (!crew_run(outcome, &times))
		return;

	double published = (double)shared->published;
	outcome->values[COST] = (double)times.until_done / published;
	outcome->values[WAKE_CALLS] = (double)shared->wake_calls / published;
	outcome->values[IDLE_WAKEUPS] = (double)shared->idle_wakeups / published;
}

static void hold(int member_count, int subscription_count, int live_channels)
{
	members = member_count;
	subscriptions = subscription_count;
	channel_count = live_channels;
	contest_hold(&(struct contest){.parameters = {{"members", .number = members},
	                                              {"subscriptions", .number = subscriptions},
	                                              {"channels", .number = channel_count}}});
}

static void hold_contests(void)
{
	for (int i = 0; i < MANY_CHANNELS; i++)
		snprintf(channels[i], sizeof channels[i], "live-%d", i);
	if (member_counts.count == 0 && subscription_counts.count == 0) {
		member_counts = (struct list){5, {0, 10, 100, 1000, 4000}};
		subscription_counts = (struct list){4, {1, 100, 1000, 10000}};
	}
	for (int i = 0; i < member_counts.count; i++)
		hold(member_counts.at[i], 1, 1);
	for (int i = 0; i < subscription_counts.count; i++)
		hold(1, subscription_counts.at[i], MANY_CHANNELS);
}

/* The variant says whether the idle members are there. */
static const struct contender contenders[] = {
	{"nudge-alone", .variant = false},
	{"nudge", .variant = true, .rivals = {"nudge-alone"}},
	{0},
};

static const struct metric metrics[] = {
	[COST] = {"ns", "publish", UNIT_NANOSECONDS},
	[WAKE_CALLS] = {"wake_calls_per_publish", "wake calls", UNIT_COUNT},
	[IDLE_WAKEUPS] = {"idle_wakeups_per_publish", "idle woken", UNIT_COUNT},
	{0},
};

static const struct setting settings[] = {
	{"members", "N,...", "idle members, a subscription each (0,10,100,1000,4000)",
         .list = &member_counts, .least = 0, .most = 8000},
	{"subscriptions", "N,...", "of one idle member (1,100,1000,10000)",
         .list = &subscription_counts, .least = 1, .most = 1000000},
	{0},
};

const struct scenario idle_scenario = {
	.name = "idle",
	.summary = "The cost of a publish as members on other channels grow in number",
	.settings = settings,
	.contenders = contenders,
	.metrics = metrics,
	.hold_contests = hold_contests,
	.trial = trial,
};
