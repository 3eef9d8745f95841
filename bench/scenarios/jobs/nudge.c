/* nudge.c: libnudge's queue, with the default limits and the loop that its header shows. */
#include <nudge_jobs.h>

#include "carrier.h"
#include "harness/bus.h"

static struct nudge_member *me;
static struct nudge_job held;

static const char *open_bus(void)
{
	bus_create(0, 0);
	return NULL;
}

static void join(int role)
{
	me = bus_join(NUDGE_LATCH_AUTO, 0);
	if (role != PRODUCER)
		must(nudge_job_serve(me, "jobs"), "nudge_job_serve");
}

static void leave(void)
{
	nudge_leave(me);
}

static void put(const void *job)
{
	must(nudge_job_put(me, "jobs", job, JOB_SIZE, 0, NUDGE_FOREVER), "nudge_job_put");
}

static const void *take(size_t *size)
{
	uint64_t reasons;

	while (!must(nudge_job_take(me, &held), "nudge_job_take"))
		must(nudge_wait(me, NUDGE_FOREVER, &reasons), "nudge_wait");
	*size = held.size;
	return held.data;
}

static void acknowledge(uint64_t stamp)
{
	(void)stamp;
	must(nudge_job_done(me, &held), "nudge_job_done");
}

const struct carrier nudge_carrier = {.open = open_bus,
                                      .join = join,
                                      .leave = leave,
                                      .put = put,
                                      .take = take,
                                      .acknowledge = acknowledge};
