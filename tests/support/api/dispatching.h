/* dispatching.h: a member whose handlers misbehave, and a count of those that ran to the end. */
#ifndef SUPPORT_API_DISPATCHING_H
#define SUPPORT_API_DISPATCHING_H

#include <stdatomic.h>

#include <nudge.h>

extern struct nudge_member *dispatcher;
extern atomic_int runs;

/* A handler that adds 1 to `runs`. */
nudge_handler count_run;

/* Give `dispatcher` this @handler for @reason, send it that reason, and dispatch. */
void dispatch_one(uint64_t reason, nudge_handler *handler);

/* Remove its handler for RELOAD. For start_thread(). */
void remove_reload(void);

#endif
