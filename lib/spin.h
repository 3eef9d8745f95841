/* spin.h: the short wait before a sleep, for as long as that pays. */
#ifndef NUDGE_SPIN_H
#define NUDGE_SPIN_H

#include "member.h"

/* Returns whether any of @reasons came. It may decline to try, but wants to hear of every wait. */
bool nu_spin(struct nudge_member *me, uint64_t reasons, int64_t deadline);

#endif
