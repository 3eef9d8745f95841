/*
 * trickle.c: the CPU time that a receiver spends on messages that come seldom.
 * Spinning cannot pay here, so this shows whether a waiter learns to leave it out.
 */
#include <nudge.h>

#include "common/clock.h"
#include "harness/contest.h"
#include "harness/cpus.h"
#include "harness/crew.h"
#include "harness/rates.h"
#include "scenarios.h"
#include "transport/message.h"
#include "transport/transport.h"

#define MESSAGE_SIZE 64

enum {
	CPU_TIME,
	MESSAGES
};

static int64_t interval = MILLISECOND;

static struct {
	_Atomic uint64_t received;
	int64_t cpu_time;
} * shared;

static void run_sender(int processor)
{
	uint64_t sent = 0;

	transport->join((struct endpoint){.sends_on = 0, .hears = NO_TOPIC});
	cpus_pin(processor);
	crew_ready();
	for (bool last = false; !last;) {
		sleep_for(interval - now() % interval);
		/* One at a time, so that nobody saves by taking several on one wake-up. */
		if (shared->received < sent)
			continue;
		last = crew_stopping();
		transport->send(++sent | (last ? LAST_STAMP : 0));
	}
	crew_done();
	transport->leave();
}

static void run_receiver(int processor)
{
	bool more = true;

	transport->join((struct endpoint){.sends_on = NO_TOPIC, .hears = 0});
	cpus_pin(processor);
	crew_ready();

	int64_t start = read_clock(CLOCK_PROCESS_CPUTIME_ID);
	for (uint64_t expected = 1; more; expected++) {
		more = stamp_check(transport->receive(), expected);
		atomic_store_explicit(&shared->received, expected, memory_order_release);
	}
	shared->cpu_time = read_clock(CLOCK_PROCESS_CPUTIME_ID) - start;
	crew_done();
	transport->leave();
}

static void trial(const struct contender *contender, struct outcome *outcome)
{
	struct plan wanted = {.senders = 1, .receivers = 1, .size = MESSAGE_SIZE};
	struct crew_times times;

	if (!transport_open(contender, wanted, outcome))
		return;
	shared = crew_memory(sizeof *shared);
	crew_add(run_sender, 0);
	crew_add(run_receiver, 1);
	if (!crew_run(outcome, &times))
		return;
	outcome->values[CPU_TIME] = (double)shared->cpu_time / (double)shared->received;
	outcome->values[MESSAGES] = per_second(shared->received, times.until_done);
}

static void hold_contests(void)
{
	contest_hold(
		&(struct contest){.parameters = {{"interval", .number = in_seconds(interval)}}});
}

static const struct contender contenders[] = {
	{"futex", &raw_transport, .variant = RAW_FUTEX},
	{"nudge-futex", &reason_transport, NUDGE_LATCH_FUTEX, .rivals = {"futex"}},
	{"zeromq", &zeromq_transport, .rivals = {"futex"}},
	{"iceoryx", &iceoryx_transport, ICEORYX_WAITSET, .rivals = {"futex"}},
	{"nudge", &channel_transport, NUDGE_LATCH_AUTO, .rivals = {"futex", "zeromq", "iceoryx"}},
	{"eventfd-poll", &raw_transport, .variant = RAW_EVENTFD_POLL},
	{"nudge-fd", &fd_transport, NUDGE_LATCH_AUTO, .rivals = {"eventfd-poll"}},
	{"nudge-waitset", &waitset_transport, NUDGE_LATCH_AUTO, .rivals = {"eventfd-poll"}},
	{0},
};

static const struct metric metrics[] = {
	[CPU_TIME] = {"ns", "CPU/message", UNIT_NANOSECONDS},
	[MESSAGES] = {"per_second", "messages/s", UNIT_COUNT},
	{0},
};

static const struct setting settings[] = {
	{"interval", "S", "between messages (0.001)", .duration = &interval, .least = 0.00001,
         .most = 1},
	{0},
};

const struct scenario trickle_scenario = {
	.name = "trickle",
	.summary = "A receiver's CPU time at one message a millisecond",
	.settings = settings,
	.contenders = contenders,
	.metrics = metrics,
	.hold_contests = hold_contests,
	.trial = trial,
};
