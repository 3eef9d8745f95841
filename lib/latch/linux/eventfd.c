/* eventfd.c: the latch that is the slot's doorbell, where that is an eventfd. */
#include <sys/eventfd.h>

#include "latch/pollable.h"

/* Returns the number of slot @index's eventfd, or a negative errno. */
static int doorbell_of(const struct nudge_bus *bus, uint32_t index)
{
	if (bus->doorbells.kind != DOORBELLS_EVENTFD)
		return -ENOTSUP;
	return nu_fd_check(bus->doorbells.of_slot[index].read);
}

static void doorbell_drain(int fd)
{
	eventfd_t wake_ups;

	eventfd_read(fd, &wake_ups);
}

static int doorbell_open(struct sleeper *sleeper)
{
	const struct seat *seat = sleeper->seat;
	int fd = doorbell_of(seat->bus, seat->index);

	if (fd < 0)
		return fd;
	sleeper->fd = seat->bus->doorbells.of_slot[seat->index].read;
	doorbell_drain(fd); /* the slot's last owner may have left it readable */
	return 0;
}

/* A full count is no failure: the eventfd is readable, which is all that we want. */
static int doorbell_wake(struct nudge_bus *bus, nudge_id id)
{
	int fd = doorbell_of(bus, id_index(id));

	if (fd < 0)
		return fd;
	return eventfd_write(fd, 1) && errno != EAGAIN ? -errno : 0;
}

const struct latch nu_latch_eventfd = {
	.open = doorbell_open,
	.wake = doorbell_wake,
	.block = nu_pollable_block,
	.drain = doorbell_drain,
	.every_wake_is_edge = true,
};
