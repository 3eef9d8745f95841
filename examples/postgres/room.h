/*
 * room.h: a backend's two uses of the bus that may have to wait for room. It must be a member, and
 * must not have committed yet: the wait can be cancelled, and raises an error after nudge.timeout
 * or if the bus fails. A call that returns has succeeded.
 */
#ifndef PG_NUDGE_ROOM_H
#define PG_NUDGE_ROOM_H

#include <nudge.h>

/* As nudge_prepare(). The caller owes the bus a nudge_commit() or a nudge_abort(). */
void room_prepare(const struct nudge_batch *batch);
/* A gap on every channel under @prefix. */
void room_publish_gap(const char *prefix);

#endif
