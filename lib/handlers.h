/* handlers.h: dispatch, for the library's own callers. */
#ifndef NUDGE_HANDLERS_H
#define NUDGE_HANDLERS_H

#include "member.h"

/* Makes dispatch async-signal-safe on this thread. */
void nu_handlers_start(struct nudge_member *me);

/*
 * Runs the handlers of the application's reasons, and leaves every other reason pending. Returns
 * false if a barrier had to be left with them.
 */
bool nu_handlers_serve(struct nudge_member *me);

#endif
