/* room.h: the publishes that may have to wait. Both can be cancelled, and raise any error. */
#ifndef PG_NUDGE_ROOM_H
#define PG_NUDGE_ROOM_H

#include <nudge.h>

void room_prepare(const struct nudge_batch *batch);
void room_publish_gap(const char *prefix);

#endif
