/*
 * shared.h: the extension's part of PostgreSQL's shared memory, which is new after every start and
 * every crash. No lock guards it, so a stopped process holds nothing here.
 */
#ifndef PG_NUDGE_SHARED_H
#define PG_NUDGE_SHARED_H

#include <port/atomics.h>
#include <storage/proc.h>

/* In the order of the first columns of nudge.stats. */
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
	pg_atomic_uint32 state;     /* how far its commit is: order.c has the bits */
	pg_atomic_uint32 waits_for; /* another backend's number plus 1, or 0 */
};

/* Never NULL in a backend, since _PG_init() refuses to be loaded any later than at the start. */
extern struct shared {
	/*
	 * 0 until the keeper has started, which raises it whenever it loses a bus or joins one. A
	 * backend that joined in an earlier era may be on a bus that nobody hears.
	 */
	pg_atomic_uint32 era;
	pg_atomic_uint32 keeper;   /* its backend's number plus 1, or 0 */
	pg_atomic_uint32 gap_owed; /* a database's Oid, InvalidOid, or EVERY_DATABASE */
	pg_atomic_uint64 counters[COUNTERS];
	struct backend backends[]; /* MaxBackends of them, in the order of their PGPROCs */
} * shared;

/* For _PG_init(): have the postmaster set the memory aside. */
void shared_request(void);

static inline void shared_count(enum counter counter, int64 amount)
{
	pg_atomic_fetch_add_u64(&shared->counters[counter], amount);
}

/* The index of our PGPROC. Every process that can run a transaction has one below MaxBackends. */
static inline uint32 my_backend_number(void)
{
	return MyProc - ProcGlobal->allProcs;
}

static inline PGPROC *proc_of(uint32 backend_number)
{
	return &ProcGlobal->allProcs[backend_number];
}

#endif
