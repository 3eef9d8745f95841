/* futex.c: sleeping on the sleep word itself. A shared futex crosses every namespace. */
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "latch/latch.h"
#include "os/clock.h"

/* From <linux/futex.h>, which musl's compiler lacks. */
enum {
	FUTEX_WAIT,
	FUTEX_WAKE
};

static int futex_open(struct nudge_member *me)
{
	(void)me;
	return 0;
}

static int futex_wake(struct nudge_bus *bus, nudge_id id)
{
	return syscall(SYS_futex, &bus->slots[id_index(id)].sleep, FUTEX_WAKE, 1) < 0 ? -errno : 0;
}

static int futex_block(struct nudge_member *me, uint32_t armed, int64_t deadline)
{
	struct timespec timeout;

	if (!syscall(SYS_futex, &me->slot->sleep, FUTEX_WAIT, armed,
	             timespec_until(deadline, &timeout)))
		return 0;
	return errno == EAGAIN || errno == EINTR || errno == ETIMEDOUT ? 0 : -errno;
}

const struct latch nu_latch_futex = {
	.open = futex_open,
	.wake = futex_wake,
	.block = futex_block,
};
