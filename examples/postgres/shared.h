/*
 * shared.h: the extension's part of PostgreSQL's shared memory, which is new after every start and
 * every crash. No lock guards it, so a stopped process holds nothing here.
 */
#ifndef PG_NUDGE_SHARED_H
#define PG_NUDGE_SHARED_H

#include <port/atomics.h>
#include <storage/proc.h>

/* In the order of the view's first columns. */
enum counter {
	TRANSACTIONS,
	NOTIFICATIONS,
	ORDER_WAITS,
	OVERTAKES,
	ROOM_WAITS,
	ROOM_TIMEOUTS,
	COUNTERS
};

/* What one backend shows the others. Only order.c uses it. */
struct backend {
	pg_atomic_uint32 state;
	pg_atomic_uint32 waits_for; /* another backend's number plus 1, or 0 */
};

extern struct shared {
	/* 0 until the keeper has started. It goes up whenever backends must open the bus anew. */
	pg_atomic_uint32 epoch;
	pg_atomic_uint32 keeper;   /* its backend's number plus 1, or 0 */
	pg_atomic_uint32 gap_owed; /* to which database: see keeper.c */
	pg_atomic_uint64 counters[COUNTERS];
	struct backend backends[]; /* MaxBackends of them, in the order of their PGPROCs */
} * shared;

/* Have the postmaster set the memory aside. */
void shared_request(void);

static inline void shared_count(enum counter counter, int64 amount)
{
	pg_atomic_fetch_add_u64(&shared->counters[counter], amount);
}

static inline uint32 my_backend_number(void)
{
	return MyProc - ProcGlobal->allProcs;
}

static inline PGPROC *proc_of(uint32 backend_number)
{
	return &ProcGlobal->allProcs[backend_number];
}

#endif
