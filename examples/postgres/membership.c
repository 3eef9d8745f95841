/* membership.c: joins and leaves the bus, within PostgreSQL's budget of fds and with no signal. */
#include <postgres.h>

#include <storage/fd.h>
#include <storage/ipc.h>
#include <sys/resource.h>

#include "membership.h"
#include "settings.h"

enum {
	HANDLE_FDS = 5,  /* the handle's three, and a member's lifeline and latch */
	FIFO_SHARE = 32, /* it also keeps FIFOs open, up to one in so many of the process's limit */
};

struct membership membership;

/* PostgreSQL fills the process with open files, unless it is told to leave room. */
static void reserve_fds(void)
{
	struct rlimit limit;
	rlim_t count = HANDLE_FDS;

	/* Under a generous limit the FIFOs fit above PostgreSQL's share, which need not shrink. */
	if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < 2 * (rlim_t)max_safe_fds)
		count += limit.rlim_cur / FIFO_SHARE;
	while (count--)
		ReserveExternalFD();
}

static void leave(void)
{
	nudge_leave(membership.me);
	nudge_bus_close(membership.bus);
	membership = (struct membership){0};
}

/* PostgreSQL has aborted any open transaction by now, so a clean exit causes no gap. */
static void leave_at_exit(int status, Datum unused)
{
	leave();
}

int membership_renew(const char *name)
{
	static bool set_up;
	struct nudge_bus_options bus_options = settings_bus_options();
	/*
	 * We never take reasons, so barriers must not wait for us. The default latch uses no
	 * signal, and so leaves PostgreSQL's handlers alone.
	 */
	struct nudge_member_options options = {
		.size = sizeof options,
		.name = name,
		.flags = NUDGE_MEMBER_NO_BARRIER | NUDGE_MEMBER_NO_SPIN,
	};

	if (!set_up) {
		on_shmem_exit(leave_at_exit, 0);
		reserve_fds();
		set_up = true;
	}
	leave();

	int error = nudge_bus_open(settings.bus, &bus_options, &membership.bus);

	if (!error)
		error = nudge_join(membership.bus, &options, &membership.me);
	if (error)
		leave();
	return error;
}

void membership_report(int level, int error)
{
	bool full = error == -EUSERS;

	ereport(level, errcode(full ? ERRCODE_CONFIGURATION_LIMIT_EXCEEDED : ERRCODE_SYSTEM_ERROR),
	        errmsg("cannot join the bus %s: %s", settings.bus, nudge_strerror(error)),
	        full ? errhint("A bus keeps its size. Remove it, and the server makes one with a "
	                       "slot for each backend and nudge.listeners more.")
	             : 0);
}
