/* names.c: the latches' names, for options and reports. */
#include <errno.h>
#include <strings.h>

#include "latch/latch.h"

static const char *const names[LATCH_KINDS] = {
	[NUDGE_LATCH_AUTO] = "auto",         [NUDGE_LATCH_FUTEX] = "futex",
	[NUDGE_LATCH_EVENTFD] = "eventfd",   [NUDGE_LATCH_FIFO] = "fifo",
	[NUDGE_LATCH_SIGNAL] = "signal",     [NUDGE_LATCH_HOST_SIGNAL] = "host-signal",
	[NUDGE_LATCH_SIGNALFD] = "signalfd", [NUDGE_LATCH_KQUEUE] = "kqueue",
};

const char *nudge_latch_name(int latch)
{
	return latch >= 0 && latch < LATCH_KINDS ? names[latch] : NULL;
}

int nudge_latch_by_name(const char *name)
{
	for (int kind = 0; name && kind < LATCH_KINDS; kind++)
		if (strcasecmp(name, names[kind]) == 0)
			return kind;
	return -EINVAL;
}
