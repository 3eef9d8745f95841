/* service_systemd.c: systemd's socket activation and notices of state, through libsystemd. */
#include <inttypes.h>
#include <string.h>
#include <sys/socket.h>
#include <systemd/sd-daemon.h>

#include "common/clock.h"
#include "common/log.h"
#include "supervisor/service.h"

int service_sockets(int *first)
{
	int count = sd_listen_fds(true);

	*first = SD_LISTEN_FDS_START;
	if (count < 0) {
		log_line("cannot use the sockets in LISTEN_FDS: %s", strerror(-count));
		return -1;
	}
	for (int fd = *first; fd < *first + count; fd++) {
		if (sd_is_socket(fd, AF_UNSPEC, SOCK_STREAM, true) <= 0) {
			log_line("cannot listen: fd %d is not a listening stream socket; a socket "
			         "unit needs ListenStream= and Accept=no",
			         fd);
			return -1;
		}
	}
	return count;
}

static void check(int result)
{
	if (result < 0)
		log_line("cannot notify the service manager: %s", strerror(-result));
}

void service_ready(void)
{
	check(sd_notify(false, "READY=1"));
}

/* With Type=notify-reload, the time tells systemd that this answers its latest signal. */
void service_reloading(void)
{
	check(sd_notifyf(false, "RELOADING=1\nMONOTONIC_USEC=%" PRId64, now() / 1000));
}

void service_stopping(void)
{
	check(sd_notify(false, "STOPPING=1"));
}
