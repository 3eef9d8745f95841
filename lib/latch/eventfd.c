/* eventfd.c: the slot's eventfd, which the whole family inherited from the bus's creator. */
#include <errno.h>
#include <sys/eventfd.h>

#include "latch/latch.h"

static void doorbell_drain(struct nudge_member *me)
{
	eventfd_t wakes;

	eventfd_read(me->sleeper.fd, &wakes);
}

static int doorbell_open(struct nudge_member *me)
{
	if (me->bus->doorbell_kind != DOORBELLS_EVENTFD)
		return -ENOTSUP;
	me->sleeper.fd = me->bus->doorbells[me->index].read;
	doorbell_drain(me); /* of what the slot's last owner left */
	return 0;
}

static int doorbell_wake(struct nudge_bus *bus, nudge_id id)
{
	if (bus->doorbell_kind != DOORBELLS_EVENTFD)
		return -ENOTSUP;
	return eventfd_write(bus->doorbells[id_index(id)].write, 1) && errno != EAGAIN ? -errno : 0;
}

const struct latch nu_latch_eventfd = {
	.open = doorbell_open,
	.wake = doorbell_wake,
	.block = nu_latch_poll,
	.drain = doorbell_drain,
};
