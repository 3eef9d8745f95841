/* loops.c: poll(), epoll, io_uring, libuv and libevent. A loop lasts until its process ends. */
#include "loops.h"

#include <errno.h>
#include <poll.h>
#ifdef __linux__
#include <sys/epoll.h>
#endif

#if HAVE_LIBEVENT
#include <event2/event.h>
#endif
#if HAVE_LIBURING
#include <liburing.h>
#endif
#if HAVE_LIBUV
#include <uv.h>
#endif

#include "runner.h"
#include "support/edges.h"
#include "support/expect.h"
#include "support/fds.h"

static int polled;

static void watch_by_poll(int fd)
{
	polled = fd;
}

static bool turn_poll(bool wait)
{
	if (wait)
		await_readable(polled);
	return readable(polled);
}

#ifdef __linux__
static void watch_by_level(int fd)
{
	polled = epoll_create1(0);
	OK(epoll_ctl(polled, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN}));
}

static void watch_by_edge(int fd)
{
	polled = watch_edges(fd);
}

static bool turn_epoll(bool wait)
{
	return take_edge(polled, wait);
}
#define EPOLL(watch) watch, turn_epoll
#else
#define EPOLL(watch) NULL, NULL
#endif

#if HAVE_LIBURING
static struct io_uring ring;

static void poll_many_times(void)
{
	io_uring_prep_poll_multishot(io_uring_get_sqe(&ring), polled, POLLIN);
	EXPECT_EQ(io_uring_submit(&ring), 1);
}

static void watch_by_ring(int fd)
{
	if (io_uring_queue_init(64, &ring, 0) < 0)
		skip("the kernel refuses io_uring");
	polled = fd;
	poll_many_times();
}

/* Completions that have piled up make one call, as in a host that reaps them in batches. */
static bool turn_ring(bool wait)
{
	struct io_uring_cqe *completion;
	int result = io_uring_submit_and_wait(&ring, wait);
	bool reported = false;

	EXPECT(result >= 0 || result == -EINTR);
	while (io_uring_peek_cqe(&ring, &completion) == 0) {
		bool goes_on = completion->flags & IORING_CQE_F_MORE;

		if (completion->res == -EINVAL)
			skip("this kernel's io_uring has no multishot poll");
		EXPECT_THAT(completion->res, >, 0);
		io_uring_cqe_seen(&ring, completion);
		if (!goes_on)
			poll_many_times();
		reported = true;
	}
	return reported;
}
#define RING watch_by_ring, turn_ring
#else
#define RING NULL, NULL
#endif

#if HAVE_LIBUV
static uv_poll_t handle;
static bool libuv_called;

static void on_libuv_event(uv_poll_t *of, int status, int events)
{
	(void)of;
	OK(status);
	libuv_called = events & UV_READABLE;
}

static void watch_by_libuv(int fd)
{
	OK(uv_poll_init(uv_default_loop(), &handle, fd));
	OK(uv_poll_start(&handle, UV_READABLE, on_libuv_event));
}

static bool turn_libuv(bool wait)
{
	libuv_called = false;
	uv_run(uv_default_loop(), wait ? UV_RUN_ONCE : UV_RUN_NOWAIT);
	return libuv_called;
}
#define LIBUV watch_by_libuv, turn_libuv
#else
#define LIBUV NULL, NULL
#endif

#if HAVE_LIBEVENT
static struct event_base *base;
static bool libevent_called;

/* It stops the loop, which would otherwise poll again for as long as the fd is readable. */
static void on_libevent_event(evutil_socket_t fd, short events, void *data)
{
	(void)fd, (void)data;
	libevent_called = events & EV_READ;
	OK(event_base_loopbreak(base));
}

static void add_to_libevent(int fd, short flags)
{
	base = event_base_new();
	EXPECT(base && event_base_get_features(base) & EV_FEATURE_ET);
	OK(event_add(event_new(base, fd, EV_READ | EV_PERSIST | flags, on_libevent_event, NULL),
	             NULL));
}

static void watch_by_libevent(int fd)
{
	add_to_libevent(fd, 0);
}

static void watch_by_libevent_edge(int fd)
{
	add_to_libevent(fd, EV_ET);
}

static bool turn_libevent(bool wait)
{
	libevent_called = false;
	OK(event_base_loop(base, wait ? EVLOOP_ONCE : EVLOOP_NONBLOCK));
	return libevent_called;
}
#define LIBEVENT(watch) watch, turn_libevent
#else
#define LIBEVENT(watch) NULL, NULL
#endif

const struct loop loops[] = {
	{"poll", watch_by_poll, turn_poll},
	{"epoll", EPOLL(watch_by_level)},
	{"EPOLLET", EPOLL(watch_by_edge)},
	{"io_uring", RING},
	{"libuv", LIBUV},
	{"libevent", LIBEVENT(watch_by_libevent)},
	{"EV_ET", LIBEVENT(watch_by_libevent_edge)},
};

void loop_watch(int fd)
{
	if (!loops[row].watch)
		skip("this build lacks that event loop");
	loops[row].watch(heard_through(fd));
}

bool loop_calls(void)
{
	return loops[row].turn(false);
}

void await_loop(void)
{
	while (!loops[row].turn(true))
		continue;
}
