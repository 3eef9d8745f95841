/*
 * catcher.h: which members catch which signal, on which thread.
 *
 * A signal's handler is the whole process's and gets no argument, so it finds its members in this
 * list. The list also lets a join refuse a use of a signal that would lose wake-ups.
 *
 * [catcher] An entry is filled in before its `sleeper` is set, and linked only after its `next`;
 * a sleeper's `member` is set before its `action`. Those are released, and whoever walks the
 * list acquires them.
 */
#ifndef NUDGE_LATCH_CATCHER_H
#define NUDGE_LATCH_CATCHER_H

#include <stdbool.h>

#include "latch/sleeper.h"

enum catching {
	CATCH_IN_HANDLER,
	CATCH_IN_NESTING_HANDLER, /* the host's, which runs with the signal unmasked */
	CATCH_BY_READING          /* which hides the signal from every other member */
};

/* Records that this thread catches @sleeper's signal. Returns 0, -EBUSY or -ENOMEM. */
int nu_catcher_add(struct sleeper *sleeper, enum catching how);

/* @sleeper must have been added. A child may remove its parent's. */
void nu_catcher_remove(struct sleeper *sleeper);

/* The rest is async-signal-safe. */

/* How @sleeper, which must have been added, catches its signal. */
enum catching nu_catcher_how(const struct sleeper *sleeper);

/* Whether any member catches @signo on this thread. */
bool nu_catcher_exists(int signo);

/* Runs the action, if any, of each member that catches @signo on this thread. */
void nu_catcher_run_actions(int signo);

#endif
