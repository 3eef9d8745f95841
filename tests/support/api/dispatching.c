/* dispatching.c: steps that the tests of misbehaving handlers share. */
#include "dispatching.h"

#include "fixture.h"
#include "support/expect.h"

struct nudge_member *dispatcher;
atomic_int runs;

void count_run(struct nudge_member *me, uint64_t reason, void *data)
{
	(void)me, (void)reason, (void)data;
	runs++;
}

void dispatch_one(uint64_t reason, nudge_handler *handler)
{
	OK(nudge_on(dispatcher, reason, handler, NULL));
	OK(nudge_send(bus, nudge_self(dispatcher), reason));
	OK(nudge_dispatch(dispatcher));
}

void remove_reload(void)
{
	OK(nudge_off(dispatcher, RELOAD));
}
