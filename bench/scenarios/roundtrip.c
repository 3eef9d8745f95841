/*
 * roundtrip.c: two processes bounce a stamp, and the first times every round.
 * In the mode `asleep`, libnudge's spinning is off. In `hot` and `busy` it has its default options.
 * `busy` adds a process that loops on every processor, where spinning and yielding could do harm.
 * A bystander disturbs few rounds, so the mean shows whether the two recover from it.
 */
#include <nudge.h>

#include "common/clock.h"
#include "harness/contest.h"
#include "harness/cpus.h"
#include "harness/crew.h"
#include "harness/histogram.h"
#include "harness/rates.h"
#include "scenarios.h"
#include "transport/message.h"
#include "transport/transport.h"

#define MESSAGE_SIZE 64

enum {
	MEDIAN,
	MEAN,
	P99,
	ROUNDS
};

enum mode {
	MODE_ASLEEP,
	MODE_HOT,
	MODE_BUSY
};

enum placement {
	APART,
	TOGETHER,
	ANYWHERE
};

static const char *const mode_names[] = {"asleep", "hot", "busy", NULL};
static const char *const placement_names[] = {"apart", "together", "any", NULL};

static struct list modes = {3, {MODE_ASLEEP, MODE_HOT, MODE_BUSY}};
static int mode, placement = APART;
static bool bystander;

static struct {
	struct histogram round_times;
	uint64_t rounds;
	int64_t total_time;
} * shared;

/*
 * Each side, 0 or 1, sends on the topic of that number and hears the other.
 * It pins itself only after joining, so that a peer's own threads may still run anywhere.
 */
static void set_up_side(int side)
{
	transport->join((struct endpoint){.sends_on = side, .hears = !side});
	if (placement != ANYWHERE)
		cpus_pin(placement == APART ? side : 0);
	crew_ready();
}

static void run_caller(int side)
{
	uint64_t round = 0;
	bool more = true;

	set_up_side(side);

	int64_t first_start = now(), end = first_start;
	for (int64_t start = first_start; more; start = end) {
		transport->send(++round | (crew_stopping() ? LAST_STAMP : 0));
		more = stamp_check(transport->receive(), round);
		end = now();
		histogram_add(&shared->round_times, end - start);
	}
	shared->rounds = round;
	shared->total_time = end - first_start;
	crew_done();
	transport->leave();
}

static void run_echo(int side)
{
	uint64_t stamp;

	set_up_side(side);
	do {
		stamp = transport->receive();
		transport->send(stamp);
	} while (!(stamp & LAST_STAMP));
	crew_done();
	transport->leave();
}

static void run_busy_loop(int processor)
{
	cpus_pin(processor);
	crew_ready();
	while (!crew_stopping())
		continue;
	crew_done();
}

static void run_bystander(int unused)
{
	(void)unused;
	crew_ready();
	while (!crew_stopping())
		sleep_for(MILLISECOND - now() % MILLISECOND);
	crew_done();
}

static void trial(const struct contender *contender, struct outcome *outcome)
{
	struct plan wanted = {
		.senders = 1, .receivers = 1, .size = MESSAGE_SIZE, .no_spin = mode == MODE_ASLEEP};
	struct crew_times times;

	if (!transport_open(contender, wanted, outcome))
		return;
	shared = crew_memory(sizeof *shared);
	crew_add(run_caller, 0);
	crew_add(run_echo, 1);
	for (int i = 0; mode == MODE_BUSY && i < cpus_count(); i++)
		crew_add(run_busy_loop, i);
	if (bystander)
		crew_add(run_bystander, 0);
	if (!crew_run(outcome, &times))
		return;
	outcome->values[MEDIAN] = histogram_percentile(&shared->round_times, 50);
	outcome->values[MEAN] = (double)shared->total_time / (double)shared->rounds;
	outcome->values[P99] = histogram_percentile(&shared->round_times, 99);
	outcome->values[ROUNDS] = per_second(shared->rounds, times.until_done);
}

static void hold_contests(void)
{
	for (int i = 0; i < modes.count; i++) {
		mode = modes.at[i];
		contest_hold(&(struct contest){
			.parameters = {{"mode", .word = mode_names[mode]},
		                       {"cpus", .word = placement_names[placement]},
		                       {"bystanders", .number = bystander}},
			.group = 1u << mode,
			.judged_by = mode == MODE_BUSY ? P99
		                     : bystander       ? MEAN
		                                       : MEDIAN,
		});
	}
}

/* The contests of each mode are a group. */
#define ASLEEP (1u << MODE_ASLEEP)
#define HOT (1u << MODE_HOT)
#define BUSY (1u << MODE_BUSY)

/* clang-format off */
static const struct contender contenders[] = {
	/* name, transport, variant, modes, rivals */
	{"cache-line", &raw_transport, RAW_CACHE_LINE, HOT, {0}},
	{"futex", &raw_transport, RAW_FUTEX, ASLEEP | BUSY, {0}},
	{"nudge-futex", &reason_transport, NUDGE_LATCH_FUTEX, ASLEEP | HOT | BUSY,
	 {"futex", "cache-line"}},
	{"eventfd", &raw_transport, RAW_EVENTFD, ASLEEP, {0}},
	{"nudge-eventfd", &reason_transport, NUDGE_LATCH_EVENTFD, ASLEEP | HOT,
	 {"eventfd", "cache-line"}},
	{"eventfd-poll", &raw_transport, RAW_EVENTFD_POLL, ASLEEP | BUSY, {0}},
	{"pipe", &raw_transport, RAW_PIPE, ASLEEP, {0}},
	{"nudge-fifo", &reason_transport, NUDGE_LATCH_FIFO, ASLEEP | HOT, {"pipe", "cache-line"}},
	{"kill", &raw_transport, RAW_KILL, ASLEEP, {0}},
	{"nudge-signal", &reason_transport, NUDGE_LATCH_SIGNAL, ASLEEP | HOT, {"kill", "cache-line"}},
	{"nudge-host-signal", &reason_transport, NUDGE_LATCH_HOST_SIGNAL, ASLEEP | HOT,
	 {"kill", "cache-line"}},
	{"signalfd", &raw_transport, RAW_SIGNALFD, ASLEEP, {0}},
	{"nudge-signalfd", &reason_transport, NUDGE_LATCH_SIGNALFD, ASLEEP | HOT,
	 {"signalfd", "cache-line"}},
	{"zeromq", &zeromq_transport, 0, ASLEEP | HOT, {0}},
	{"iceoryx", &iceoryx_transport, ICEORYX_WAITSET, ASLEEP, {0}},
	{"iceoryx-polling", &iceoryx_transport, ICEORYX_POLLING, HOT, {0}},
	{"aeron", &aeron_transport, 0, HOT, {0}},
	{"nudge-polling", &polling_transport, NUDGE_LATCH_AUTO, HOT, {0}},
	{"nudge", &channel_transport, NUDGE_LATCH_AUTO, ASLEEP | HOT | BUSY,
	 {"futex", "cache-line", "nudge-polling", "zeromq", "iceoryx", "iceoryx-polling", "aeron"}},
	{"nudge-fd", &fd_transport, NUDGE_LATCH_AUTO, ASLEEP | HOT | BUSY,
	 {"nudge", "eventfd-poll", "zeromq"}},
	{"nudge-waitset", &waitset_transport, NUDGE_LATCH_AUTO, ASLEEP | HOT | BUSY,
	 {"nudge", "eventfd-poll", "zeromq"}},
	{0},
};
/* clang-format on */

static const struct metric metrics[] = {
	[MEDIAN] = {"ns", "median", UNIT_NANOSECONDS},
	[MEAN] = {"mean_ns", "mean", UNIT_NANOSECONDS},
	[P99] = {"p99_ns", "p99", UNIT_NANOSECONDS},
	[ROUNDS] = {"per_second", "rounds/s", UNIT_COUNT},
	{0},
};

static const struct setting settings[] = {
	{"mode", "MODE,...", "asleep, hot or busy (all three)", .list = &modes,
         .words = mode_names},
	{"cpus", "WHERE", "pin the two apart, together, or let them run on any (apart)",
         .integer = &placement, .words = placement_names},
	{"bystander", "", "add a process that wakes each millisecond", .flag = &bystander},
	{0},
};

const struct scenario roundtrip_scenario = {
	.name = "roundtrip",
	.summary = "The time to wake another process and hear back",
	.settings = settings,
	.contenders = contenders,
	.metrics = metrics,
	.hold_contests = hold_contests,
	.trial = trial,
};
