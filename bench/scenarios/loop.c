/*
 * loop.c: a socket's round trip through an event loop that also carries a hot stream.
 * It shows what the host's other fds pay for whatever libnudge does to keep the stream fast.
 * The rival, socket-alone, is the same loop in poll() with nobody publishing.
 */
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/clock.h"
#include "harness/bus.h"
#include "harness/children.h"
#include "harness/contest.h"
#include "harness/crew.h"
#include "harness/histogram.h"
#include "harness/rates.h"
#include "scenarios.h"
#include "transport/message.h"

#define MESSAGE_SIZE 64
#define CHANNEL "stream"

enum {
	MEDIAN,
	P99,
	DELIVERIES
};

enum variant {
	SOCKET_ALONE,
	IN_POLL,
	IN_WAITSET
};

static int64_t interval = MILLISECOND;
static int client_socket, loop_socket;

static struct {
	struct histogram round_times;
	uint64_t delivered;
} * shared;

/* The state of the process that runs the loop. */
struct loop {
	struct nudge_member *me;
	uint64_t delivered;
	bool more_messages, more_requests;
};

static void write_stamp(int fd, uint64_t stamp)
{
	if (write(fd, &stamp, sizeof stamp) != sizeof stamp)
		fatal_errno("write");
}

static uint64_t read_stamp(int fd)
{
	uint64_t stamp;

	if (read(fd, &stamp, sizeof stamp) != sizeof stamp)
		fatal_errno("read");
	return stamp;
}

static void run_client(int unused)
{
	uint64_t round = 0;

	(void)unused;
	crew_ready();
	for (bool more = true; more;) {
		sleep_for(interval);

		int64_t start = now();
		write_stamp(client_socket, ++round | (crew_stopping() ? LAST_STAMP : 0));
		more = stamp_check(read_stamp(client_socket), round);
		histogram_add(&shared->round_times, now() - start);
	}
	crew_done();
}

static void run_publisher(int unused)
{
	struct nudge_member *me = bus_join(NUDGE_LATCH_AUTO, 0);
	uint64_t payload[MESSAGE_SIZE / sizeof(uint64_t)], count = 0;

	(void)unused;
	crew_ready();
	for (bool last = false; !last;) {
		last = crew_stopping();
		message_fill(payload, ++count | (last ? LAST_STAMP : 0));
		must(nudge_publish_wait(me, CHANNEL, payload, sizeof payload, 0, NUDGE_FOREVER),
		     "nudge_publish_wait");
	}
	crew_done();
	nudge_leave(me);
}

static void serve_socket(struct loop *loop)
{
	uint64_t stamp = read_stamp(loop_socket);

	write_stamp(loop_socket, stamp);
	loop->more_requests = !(stamp & LAST_STAMP);
}

static void serve_stream(struct loop *loop)
{
	struct nudge_message message;

	while (must(nudge_receive(loop->me, &message), "nudge_receive") > 0)
		loop->more_messages =
			stamp_check(message_check(message.data, message.size), ++loop->delivered);
}

static void loop_in_poll(struct loop *loop)
{
	struct pollfd fds[] = {{.fd = loop_socket, .events = POLLIN},
	                       {.fd = must(nudge_fd(loop->me), "nudge_fd"), .events = POLLIN}};

	crew_ready();
	while (loop->more_requests || loop->more_messages) {
		if (poll(fds, COUNT(fds), -1) < 0)
			fatal_errno("poll");
		if (fds[0].revents)
			serve_socket(loop);
		if (fds[1].revents) {
			nudge_take(loop->me);
			serve_stream(loop);
		}
	}
}

static void loop_in_waitset(struct loop *loop)
{
	struct nudge_waitset *set;
	struct nudge_event event;
	uint64_t reasons;

	must(nudge_waitset_create(loop->me, &set), "nudge_waitset_create");
	must(nudge_waitset_add(set, loop_socket, NUDGE_READABLE, NULL), "nudge_waitset_add");
	crew_ready();
	while (loop->more_requests || loop->more_messages) {
		if (must(nudge_waitset_wait(set, NUDGE_FOREVER, &reasons, &event, 1),
		         "nudge_waitset_wait") > 0)
			serve_socket(loop);
		if (reasons & NUDGE_CHANNEL)
			serve_stream(loop);
	}
	nudge_waitset_destroy(set);
}

static void run_loop(int variant)
{
	struct loop loop = {.me = bus_join(NUDGE_LATCH_AUTO, 0),
	                    .more_messages = variant != SOCKET_ALONE,
	                    .more_requests = true};

	must(nudge_subscribe(loop.me, CHANNEL, 0, NULL), "nudge_subscribe");
	if (variant == IN_WAITSET)
		loop_in_waitset(&loop);
	else
		loop_in_poll(&loop);
	shared->delivered = loop.delivered;
	crew_done();
	nudge_leave(loop.me);
}

static void close_sockets(void)
{
	close(client_socket);
	close(loop_socket);
}

static void open_sockets(void)
{
	int pair[2];

	if (socketpair(AF_UNIX, SOCK_STREAM, 0, pair) != 0)
		fatal_errno("socketpair");
	client_socket = pair[0];
	loop_socket = pair[1];
	children_on_stop(close_sockets);
}

static void trial(const struct contender *contender, struct outcome *outcome)
{
	struct crew_times times;

	plan = (struct plan){.size = MESSAGE_SIZE}; /* for message.h: no transport is opened */
	shared = crew_memory(sizeof *shared);
	bus_create(0, 0);
	open_sockets();
	crew_add(run_loop, contender->variant);
	crew_add(run_client, 0);
	if (contender->variant != SOCKET_ALONE)
		crew_add(run_publisher, 0);
	if (!crew_run(outcome, &times))
		return;
	outcome->values[MEDIAN] = histogram_percentile(&shared->round_times, 50);
	outcome->values[P99] = histogram_percentile(&shared->round_times, 99);
	outcome->values[DELIVERIES] = per_second(shared->delivered, times.until_done);
}

static void hold_contests(void)
{
	contest_hold(&(struct contest){
		.parameters = {{"interval", .number = in_seconds(interval)}},
		.judged_by = P99,
	});
}

static const struct contender contenders[] = {
	{"socket-alone", .variant = SOCKET_ALONE},
	{"nudge-fd", .variant = IN_POLL, .rivals = {"socket-alone"}},
	{"nudge-waitset", .variant = IN_WAITSET, .rivals = {"socket-alone"}},
	{0},
};

static const struct metric metrics[] = {
	[MEDIAN] = {"ns", "median", UNIT_NANOSECONDS},
	[P99] = {"p99_ns", "p99", UNIT_NANOSECONDS},
	[DELIVERIES] = {"per_second", "delivered/s", UNIT_COUNT},
	{0},
};

static const struct setting settings[] = {
	{"interval", "S", "the client's pause between rounds (0.001)", .duration = &interval,
         .least = 0.00001, .most = 1},
	{0},
};

const struct scenario loop_scenario = {
	.name = "loop",
	.summary = "A socket's round trip in an event loop that also carries a hot stream",
	.settings = settings,
	.contenders = contenders,
	.metrics = metrics,
	.hold_contests = hold_contests,
	.trial = trial,
};
