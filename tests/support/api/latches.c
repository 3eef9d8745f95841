/* latches.c: the table of latches. */
#include "latches.h"

#include <signal.h>

#define POLLED (ANY_LATCH | WITH_FD | WITH_SET)
#define HANDLED (ANY_LATCH | WITH_SET | WITH_SIGNAL)

const struct latch latches[] = {
#if !USE_KQUEUE
	{"auto", NUDGE_LATCH_AUTO, .offers = POLLED | WITH_NO_SIGNAL},
	{"futex", NUDGE_LATCH_FUTEX, .offers = ANY_LATCH | WITH_NO_SIGNAL},
	{"eventfd", NUDGE_LATCH_EVENTFD, .offers = POLLED | WITH_NO_SIGNAL},
	{"signalfd", NUDGE_LATCH_SIGNALFD, POLLED | WITH_SIGNAL, .signal = SIGURG},
#endif
	{"fifo", NUDGE_LATCH_FIFO, POLLED | WITH_NO_SIGNAL, .named = true},
	{"pipe", NUDGE_LATCH_FIFO, POLLED | WITH_NO_SIGNAL, .bus_flags = NUDGE_BUS_PIPES},
	{"signal", NUDGE_LATCH_SIGNAL, HANDLED, .signal = SIGURG},
	{"host-signal", NUDGE_LATCH_HOST_SIGNAL, HANDLED, .signal = SIGUSR1},
	{"kqueue", NUDGE_LATCH_KQUEUE, POLLED | WITH_SIGNAL, .signal = SIGURG},
	{0},
};

const struct latch *latch;

bool has_handler(void)
{
	return latch->kind == NUDGE_LATCH_SIGNAL || latch->kind == NUDGE_LATCH_HOST_SIGNAL;
}

bool has_waitset(void)
{
	return latch->offers & WITH_SET && !(ON_LIBKQUEUE && has_handler());
}
