/*
 * membership.c: joins the bus, and turns signals into reasons. nudge_send() is safe in a signal
 * handler, so it does the job of a self-pipe.
 */
#include "process/membership.h"

#include <errno.h>
#include <signal.h>

#include "common/log.h"

static struct nudge_bus *bus;
static nudge_id self;
static volatile sig_atomic_t stop, reload;

static void on_signal(int number)
{
	if (number != SIGCHLD)
		stop = true;
	nudge_send(bus, self, number == SIGCHLD ? REASON_WORKERS : REASON_STOP);
}

static void on_hangup(int number)
{
	(void)number;
	reload = true;
	nudge_send(bus, self, REASON_RELOAD);
}

/* The host-signal latch leaves its signal's handler to us. It only has to interrupt the wait. */
static void on_latch_signal(int number)
{
	(void)number;
}

static void handle(int number, void (*handler)(int))
{
	struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART | SA_NOCLDSTOP};

	sigaction(number, &action, NULL);
}

void block_signals(bool block)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGCHLD);
	sigaddset(&signals, SIGHUP);
	sigprocmask(block ? SIG_BLOCK : SIG_UNBLOCK, &signals, NULL);
}

bool told_to_stop(void)
{
	return stop;
}

bool told_to_reload(void)
{
	if (!reload)
		return false;
	reload = false;
	return true;
}

int membership_begin(struct membership *membership, const struct server *server, enum role role)
{
	/* The signals differ because, under libkqueue, a child never hears its parent's. */
	struct nudge_member_options options = {
		.size = sizeof options,
		.name = role == SUPERVISOR ? "nudge-server" : "nudge-server worker",
		.latch = server->latch,
		.signal = role == SUPERVISOR ? SIGWINCH : SIGURG,
	};

	*membership = (struct membership){0};
	if (server->latch == NUDGE_LATCH_HOST_SIGNAL)
		handle((int)options.signal, on_latch_signal);

	int result = nudge_join(server->bus, &options, &membership->me);

	if (result == 0)
		result = nudge_waitset_create(membership->me, &membership->set);
	if (result < 0) {
		if (result == -ENOTSUP)
			log_line("cannot use the %s latch: %s", nudge_latch_name(server->latch),
			         membership->me ? "it cannot wait for sockets as well"
			                        : "this platform or kind of bus does not have it");
		else
			log_line("cannot join the bus: %s", nudge_strerror(result));
		membership_end(membership);
		return result;
	}
	bus = server->bus;
	self = nudge_self(membership->me);
	handle(SIGTERM, on_signal);
	handle(SIGINT, on_signal);
	handle(SIGCHLD, on_signal);
	handle(SIGHUP, role == SUPERVISOR ? on_hangup : SIG_IGN);
	block_signals(false);
	return 0;
}

void membership_end(struct membership *membership)
{
	block_signals(true);
	nudge_waitset_destroy(membership->set);
	nudge_leave(membership->me);
	*membership = (struct membership){0};
}
