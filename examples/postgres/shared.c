/* shared.c: gets the extension its shared memory, by two hooks that the postmaster calls. */
#include <postgres.h>

#include <miscadmin.h>
#include <storage/ipc.h>
#include <storage/lwlock.h>
#include <storage/shmem.h>

#include "shared.h"

struct shared *shared;
static shmem_request_hook_type next_request_hook;
static shmem_startup_hook_type next_startup_hook;

static size_t shared_size(void)
{
	return sizeof *shared + MaxBackends * sizeof(struct backend);
}

/* MaxBackends is not yet known in _PG_init(), so the size has to wait for this hook. */
static void on_request(void)
{
	if (next_request_hook)
		next_request_hook();
	RequestAddinShmemSpace(shared_size());
}

/*
 * This runs at the start and after each crash, while there is no other process, so it needs no
 * lock. Children inherit the pointer. Only those of an EXEC_BACKEND build come here, and find it
 * set up.
 */
static void on_startup(void)
{
	bool found;

	if (next_startup_hook)
		next_startup_hook();
	shared = ShmemInitStruct("pg_nudge", shared_size(), &found);
	if (found)
		return;
	pg_atomic_init_u32(&shared->era, 0);
	pg_atomic_init_u32(&shared->keeper, 0);
	pg_atomic_init_u32(&shared->gap_owed, InvalidOid);
	for (int i = 0; i < COUNTERS; i++)
		pg_atomic_init_u64(&shared->counters[i], 0);
	for (int i = 0; i < MaxBackends; i++) {
		pg_atomic_init_u32(&shared->backends[i].state, 0);
		pg_atomic_init_u32(&shared->backends[i].waits_for, 0);
	}
}

void shared_request(void)
{
	next_request_hook = shmem_request_hook;
	shmem_request_hook = on_request;
	next_startup_hook = shmem_startup_hook;
	shmem_startup_hook = on_startup;
}
