/*
 * storm.c: many processes signal one, as fast as they can.
 * The two peers and nudge-handler share one receiver, which takes in its signal handler, so they
 * differ only in how they send and take. The other contenders' receiver is in nudge_wait().
 */
#include <signal.h>
#include <unistd.h>

#include "config.h"
#include "harness/bus.h"
#include "harness/contest.h"
#include "harness/crew.h"
#include "harness/fatal.h"
#include "harness/rates.h"
#include "scenarios.h"

#define REASON NUDGE_REASON(0)
#define NO_BUS (-1) /* in place of a latch, for the peers */

enum {
	SENDS,
	WAKE_CALLS,
	TAKES
};

/* How a contender sets the reason, and how its signal handler takes it. */
struct method {
	void (*send)(void);
	uint64_t (*take)(void);
};

static struct list sender_counts = {8, {1, 2, 4, 8, 16, 32, 64, 128}};
static int senders;
static const struct method *method;
static int latch;

static struct {
	OWN_LINE _Atomic uint64_t mask; /* the peers' pending reasons */
	OWN_LINE atomic_int senders_stopped;
	pid_t receiver_pid;
	nudge_id receiver_id;
	_Atomic uint64_t sends, kills;
	uint64_t takes;
} * shared;

/* Each process has its own of these, so that the measured loops share nothing needless. */
static pid_t receiver_pid;
static nudge_id receiver_id;
static uint64_t kills;
static struct nudge_member *me;
static volatile uint64_t takes;
static volatile sig_atomic_t took_last;

static void kill_receiver(void)
{
	if (kill(receiver_pid, SIGURG) != 0)
		fatal_errno("kill");
	kills++;
}

static void send_always(void)
{
	atomic_store_explicit(&shared->mask, REASON, memory_order_release);
	kill_receiver();
}

static void send_if_zero(void)
{
	if (atomic_fetch_or(&shared->mask, REASON) == 0)
		kill_receiver();
}

static uint64_t take_mask(void)
{
	return atomic_exchange(&shared->mask, 0);
}

static void send_nudge(void)
{
	must(nudge_send(bus, receiver_id, REASON), "nudge_send");
}

static uint64_t take_nudge(void)
{
	return nudge_take(me);
}

/*
 * Each sender ends with one more send after it has said that it stopped. The receiver ends only on
 * a take that finds all of them stopped, so a trial in which the last send is lost never ends.
 */
static void run_sender(int index)
{
	void (*send)(void) = method->send;
	uint64_t sends = 0;

	(void)index;
	crew_ready();
	receiver_pid = shared->receiver_pid;
	receiver_id = shared->receiver_id;
	for (; !crew_stopping(); sends++)
		send();
	shared->senders_stopped++;
	send();
	shared->sends += sends + 1;
	shared->kills += kills;
	crew_done();
}

static void count_take(uint64_t reasons)
{
	if (!(reasons & REASON))
		return;
	takes++;
	if (shared->senders_stopped == senders)
		took_last = true;
}

static void take_in_handler(int number)
{
	(void)number;
	count_take(method->take());
}

static void run_receiver(int index)
{
	bool by_handler = latch == NO_BUS || latch == NUDGE_LATCH_HOST_SIGNAL;
	sigset_t urgent, none;
	uint64_t reasons;

	(void)index;
	sigemptyset(&none);
	sigemptyset(&urgent);
	sigaddset(&urgent, SIGURG);
	if (by_handler)
		sigaction(SIGURG, &(struct sigaction){.sa_handler = take_in_handler}, NULL);
	if (bus) {
		me = bus_join(latch, 0);
		shared->receiver_id = nudge_self(me);
	}
	/* The handler runs only in sigsuspend(), and so never just after the test below. */
	sigprocmask(SIG_BLOCK, &urgent, NULL);
	shared->receiver_pid = getpid();

	crew_ready();
	while (!took_last) {
		if (by_handler) {
			sigsuspend(&none);
		} else {
			must(nudge_wait(me, NUDGE_FOREVER, &reasons), "nudge_wait");
			count_take(reasons);
		}
	}
	shared->takes = takes;
	crew_done();
	nudge_leave(me);
}

static void trial(const struct contender *contender, struct outcome *outcome)
{
	struct crew_times times;

	method = contender->driver;
	latch = contender->variant;
	shared = crew_memory(sizeof *shared);
	if (latch != NO_BUS)
		bus_create(1, 0);
	crew_add(run_receiver, 0);
	for (int i = 0; i < senders; i++)
		crew_add(run_sender, i);
	if (!crew_run(outcome, &times))
		return;

	uint64_t wake_calls = bus ? bus_stats().wake_calls : shared->kills;
	outcome->values[SENDS] = per_second(shared->sends, times.until_stop);
	outcome->values[WAKE_CALLS] = (double)wake_calls / (double)shared->sends;
	outcome->values[TAKES] = per_second(shared->takes, times.until_stop);
}

static void hold_contests(void)
{
	for (int i = 0; i < sender_counts.count; i++) {
		senders = sender_counts.at[i];
		contest_hold(&(struct contest){.parameters = {{"senders", .number = senders}}});
	}
}

static const struct method kill_always = {send_always, take_mask};
static const struct method kill_if_zero = {send_if_zero, take_mask};
static const struct method nudge = {send_nudge, take_nudge};

static const struct contender contenders[] = {
	{"kill-always", &kill_always, .variant = NO_BUS},
	{"kill-if-zero", &kill_if_zero, NO_BUS, .rivals = {"kill-always"}},
	{"nudge", &nudge, SIGNAL_LATCH, .rivals = {"kill-always", "kill-if-zero"}},
	{"nudge-handler", &nudge, NUDGE_LATCH_HOST_SIGNAL,
         .rivals = {"kill-always", "kill-if-zero"}},
	{"nudge-eventfd", &nudge, NUDGE_LATCH_EVENTFD, .rivals = {"kill-always", "kill-if-zero"}},
	{"nudge-futex", &nudge, NUDGE_LATCH_FUTEX, .rivals = {"kill-always", "kill-if-zero"}},
	{0},
};

static const struct metric metrics[] = {
	[SENDS] = {"per_second", "sends/s", UNIT_COUNT},
	[WAKE_CALLS] = {"wake_calls_per_send", "calls/send", UNIT_COUNT},
	[TAKES] = {"takes_per_second", "takes/s", UNIT_COUNT},
	{0},
};

static const struct setting settings[] = {
	{"senders", "N,...", "sending processes (1,2,4,...,128)", .list = &sender_counts,
         .least = 1, .most = 1024},
	{0},
};

const struct scenario storm_scenario = {
	.name = "storm",
	.summary = "Sends a second when many processes signal one",
	.settings = settings,
	.contenders = contenders,
	.metrics = metrics,
	.hold_contests = hold_contests,
	.trial = trial,
};
