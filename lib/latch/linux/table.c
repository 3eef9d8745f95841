/* table.c: the latches of Linux. */
#include "latch/latch.h"

extern const struct latch nu_latch_futex, nu_latch_eventfd, nu_latch_signalfd;

const struct latch *const nu_latch_table[LATCH_KINDS] = {
	[NUDGE_LATCH_FUTEX] = &nu_latch_futex,
	[NUDGE_LATCH_EVENTFD] = &nu_latch_eventfd,
	[NUDGE_LATCH_FIFO] = &nu_latch_fifo,
	[NUDGE_LATCH_SIGNAL] = &nu_latch_signal,
	[NUDGE_LATCH_HOST_SIGNAL] = &nu_latch_host_signal,
	[NUDGE_LATCH_SIGNALFD] = &nu_latch_signalfd,
};
