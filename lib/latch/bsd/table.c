/* table.c: the latches of macOS and the BSDs. */
#include "latch/latch.h"

extern const struct latch nu_latch_kqueue;

const struct latch *const nu_latch_table[LATCH_KINDS] = {
	[NUDGE_LATCH_FIFO] = &nu_latch_fifo,
	[NUDGE_LATCH_SIGNAL] = &nu_latch_signal,
	[NUDGE_LATCH_HOST_SIGNAL] = &nu_latch_host_signal,
	[NUDGE_LATCH_KQUEUE] = &nu_latch_kqueue,
};
