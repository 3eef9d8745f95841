/* pollable.c: sleeping on a latch's fd, and draining it. */
#include "latch/pollable.h"

#include "os/cancel.h"
#include "os/files.h"

static void drain_checked_fd(const struct sleeper *sleeper)
{
	DEFER_CANCELLATION();

	sleeper->latch->drain(sleeper->fd.number);
	nu_proxy_after_drain(&sleeper->proxy);
}

void nu_pollable_drain(const struct sleeper *sleeper)
{
	int saved = errno;

	if (nu_fd_check(sleeper->fd) >= 0)
		drain_checked_fd(sleeper);
	errno = saved;
}

/* The fd is drained before the next sleep and not after this one, when the host has work. */
int nu_pollable_block(struct sleeper *sleeper, uint32_t armed, int64_t deadline)
{
	struct pollfd latch = {.fd = nu_fd_check(sleeper->fd), .events = POLLIN};

	if (latch.fd < 0)
		return latch.fd;
	if (sleeper->needs_drain) {
		sleeper->needs_drain = false;
		drain_checked_fd(sleeper);
		/* The drain may have swallowed the wake-up for this arming too. */
		if (!sleep_is_still_armed(sleeper->seat->slot, armed))
			return 0;
	}
	int ready = nu_files_poll(&latch, deadline);

	if (ready <= 0)
		return ready == 0 || errno == EINTR ? 0 : -errno;
	/* If the host polls the fd too, it must not be left readable for nothing. */
	if (sleeper->always_armed && !seat_check(sleeper->seat))
		nu_pollable_drain(sleeper);
	else
		sleeper->needs_drain = true;
	return latch.revents & POLLNVAL ? -EBADF : 0;
}
