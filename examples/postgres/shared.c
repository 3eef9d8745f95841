/* shared.c: gets the extension its shared memory. */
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

static void on_request(void)
{
	if (next_request_hook)
		next_request_hook();
	RequestAddinShmemSpace(shared_size());
}

/* Only the postmaster runs this, while it has no children. */
static void on_startup(void)
{
	bool found;

	if (next_startup_hook)
		next_startup_hook();
	shared = ShmemInitStruct("pg_nudge", shared_size(), &found);
	if (found)
		return;
	pg_atomic_init_u32(&shared->epoch, 0);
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
