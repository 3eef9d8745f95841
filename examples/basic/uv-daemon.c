/*
 * uv-daemon.c: a daemon that keeps its libuv loop, and gives libnudge one fd in it.
 *
 * Start several on one directory. SIGHUP to any makes them all reload, a message under "cache/"
 * makes them all drop a key, and SIGTERM ends one.
 */
#include <signal.h>
#include <stdio.h>
#include <uv.h>

#include "must.h"

#define RELOAD NUDGE_REASON(0)

static struct nudge_bus *bus;
static struct nudge_member *self;

static void reload(struct nudge_member *me, uint64_t reason, void *data)
{
	puts("reloading");
}

static void drop_keys(struct nudge_member *me, uint64_t reason, void *data)
{
	struct nudge_message stale;

	while (must(nudge_receive(me, &stale)))
		printf("dropping %s from %s\n",
		       stale.flags & NUDGE_GAP ? "everything" : (const char *)stale.data,
		       stale.channel);
}

static void must_uv(int result)
{
	if (result < 0)
		errx(1, "libuv: %s", uv_strerror(result));
}

static void on_readable(uv_poll_t *poll, int status, int events)
{
	must_uv(status);
	nudge_dispatch(self);
}

static void on_hangup(uv_signal_t *handle, int number)
{
	must(nudge_broadcast(bus, RELOAD));
}

static void close_handle(uv_handle_t *handle, void *data)
{
	uv_close(handle, NULL);
}

static void on_terminate(uv_signal_t *handle, int number)
{
	uv_walk(handle->loop, close_handle, NULL);
}

int main(int argc, char **argv)
{
	uv_loop_t *loop = uv_default_loop();
	uv_signal_t hangup, terminate;
	uv_poll_t poll;

	if (argc != 2)
		errx(2, "usage: uv-daemon DIRECTORY");
	setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
	must(nudge_bus_open(argv[1], NULL, &bus));
	must(nudge_join(bus, NULL, &self));
	must(nudge_on(self, RELOAD, reload, NULL));
	must(nudge_on(self, NUDGE_CHANNEL, drop_keys, NULL));
	must(nudge_subscribe(self, "cache/", NUDGE_PREFIX, NULL));

	must_uv(uv_poll_init(loop, &poll, must(nudge_fd(self))));
	must_uv(uv_poll_start(&poll, UV_READABLE, on_readable));
	must_uv(uv_signal_init(loop, &hangup));
	must_uv(uv_signal_start(&hangup, on_hangup, SIGHUP));
	must_uv(uv_signal_init(loop, &terminate));
	must_uv(uv_signal_start(&terminate, on_terminate, SIGTERM));
	puts("ready");
	uv_run(loop, UV_RUN_DEFAULT);

	must_uv(uv_loop_close(loop));
	nudge_leave(self); /* only now, since it closes the fd that the loop polled */
	nudge_bus_close(bus);
	return 0;
}
