/* SPDX-License-Identifier: MIT */
/* inside.c: the one file here that includes the library's private headers. */
#include "inside.h"

#include "channel/log.h"
#include "member.h"

void *segment_of(const struct nudge_bus *of)
{
	return of->header;
}

bool log_was_reclaimed(const struct nudge_bus *of)
{
	return log_tail(of) > 0;
}

uint64_t log_room(const struct nudge_bus *of)
{
	return log_size(of) - of->limits.members;
}

void make_busy(struct nudge_member *me)
{
	me->spinner.hot = true;
}

bool will_linger(const struct nudge_member *me)
{
	return me->reader.may_linger;
}
