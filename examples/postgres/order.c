/* order.c: keeps order.h's promise with a word of state for each backend, and PostgreSQL's latches.
 */
#include <postgres.h>

#include "order.h"
#include "room.h"
#include "settings.h"
#include "shared.h"
#include "waits.h"

/* A backend's state. Others may add AWAITED and OVERTAKEN to one that is ENTERED. */
enum {
	ENTERED = 1,   /* it is committing, and has something to announce */
	AWAITED = 2,   /* so it must wake those who wait when it leaves */
	OVERTAKEN = 4, /* a gap has been published in its place */
	FLAGS = 7,
	SERIAL = 8, /* the rest counts its transactions, so that a waiter waits for only one */
};

static struct backend *my_backend(void)
{
	return &shared->backends[my_backend_number()];
}

static void wake_waiters_of(uint32 number)
{
	for (int i = 0; i < MaxBackends; i++)
		if (pg_atomic_read_u32(&shared->backends[i].waits_for) == number + 1)
			SetLatch(&proc_of(i)->procLatch);
}

/*
 * A transaction becomes visible when its xid is cleared from its PGPROC, under ProcArrayLock. It
 * entered before that. If we saw its changes, we have since taken that lock or one that it
 * released later, so these plain reads cannot miss it.
 */
static bool may_have_seen(const volatile PGPROC *proc)
{
	pg_read_barrier(); /* after the read of its state */
	return !TransactionIdIsValid(proc->xid) && proc->databaseId == MyDatabaseId;
}

/* Adds @flag, unless the transaction that was in @state has since left or been overtaken. */
static bool add_flag(struct backend *backend, uint32 state, uint32 flag)
{
	uint32 now = state;

	while (!pg_atomic_compare_exchange_u32(&backend->state, &now, now | flag))
		if ((now | AWAITED) != (state | AWAITED))
			return false;
	return true;
}

/* The gap comes first, because the flag lets everybody pass. */
static void overtake(uint32 number, uint32 state, const char *prefix)
{
	int pid = proc_of(number)->pid;

	room_publish_gap(prefix);
	if (!add_flag(&shared->backends[number], state, OVERTAKEN))
		return;
	wake_waiters_of(number);
	shared_count(OVERTAKES, 1);
	ereport(LOG, errmsg("process %d has not announced its commit for %d ms, so listeners get a "
	                    "gap instead",
	                    pid, settings.order_timeout));
}

/* An error leaves waits_for set, which costs at worst a needless wake-up. */
static void wait_for(uint32 number, uint32 state, const char *prefix)
{
	TimestampTz start = GetCurrentTimestamp();

	shared_count(ORDER_WAITS, 1);
	/* Whoever sees AWAITED sees this too, since adding a flag is a full barrier. */
	pg_atomic_write_u32(&my_backend()->waits_for, number + 1);
	while (add_flag(&shared->backends[number], state, AWAITED)) {
		long left = time_left(start, settings.order_timeout);

		if (left)
			sleep_on_latch(left, "NudgeOrder");
		else
			overtake(number, state, prefix);
	}
	pg_atomic_write_u32(&my_backend()->waits_for, 0);
}

/* We have not entered yet, so nobody waits for us here, and no circle of waits can form. */
void order_wait(const char *prefix)
{
	for (int i = 0; i < MaxBackends; i++) {
		uint32 state = pg_atomic_read_u32(&shared->backends[i].state);

		if ((state & (ENTERED | OVERTAKEN)) == ENTERED && may_have_seen(proc_of(i)))
			wait_for(i, state, prefix);
	}
	pg_memory_barrier(); /* our announcement follows those that we found finished */
}

void order_enter(void)
{
	pg_atomic_fetch_or_u32(&my_backend()->state, ENTERED);
}

bool order_is_overtaken(void)
{
	return pg_atomic_read_u32(&my_backend()->state) & OVERTAKEN;
}

bool order_leave(void)
{
	pg_atomic_uint32 *state = &my_backend()->state;
	uint32 last = pg_atomic_exchange_u32(state, (pg_atomic_read_u32(state) & ~FLAGS) + SERIAL);

	if (last & AWAITED)
		wake_waiters_of(my_backend_number());
	return last & OVERTAKEN;
}
