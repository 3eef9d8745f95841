/*
 * acceptor.c: takes clients from the listening sockets, and refuses them when open files run out.
 */
#include "supervisor/acceptor.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include "common/fds.h"
#include "common/log.h"
#include "process/refuse.h"
#include "wire/error.h"

bool acceptor_open(struct acceptor *acceptor, const struct config *config)
{
	int *sockets = acceptor->sockets;

	*acceptor = (struct acceptor){.sockets = {-1, -1}, .port = config->port, .spare_fd = -1};
	if ((sockets[TCP_SOCKET] = listen_on_loopback(&acceptor->port)) < 0)
		return false;
	if (!config->socket_dir)
		return true;
	sockets[UNIX_SOCKET] =
		listen_in_directory(config->socket_dir, acceptor->port, &acceptor->unix_address);
	return sockets[UNIX_SOCKET] >= 0;
}

static void open_spare(struct acceptor *acceptor)
{
	acceptor->spare_fd = open("/dev/null", O_RDONLY);
}

bool acceptor_watch(struct acceptor *acceptor, struct nudge_waitset *set)
{
	int result = 0;

	acceptor->set = set;
	acceptor->paused = false;
	if (acceptor->spare_fd < 0)
		open_spare(acceptor);
	for (int i = 0; i < LISTENING_SOCKETS && result == 0; i++)
		if (acceptor->sockets[i] >= 0)
			result = nudge_waitset_add(set, acceptor->sockets[i], NUDGE_READABLE, NULL);
	if (result < 0)
		log_line("cannot wait for clients: %s", nudge_strerror(result));
	return result == 0;
}

void acceptor_announce(const struct acceptor *acceptor)
{
	if (acceptor->sockets[UNIX_SOCKET] >= 0)
		log_line("accepting clients at %s", acceptor->unix_address.sun_path);
	log_line("listening on 127.0.0.1:%u", acceptor->port);
}

/* Accept one client in the place of the spare fd, only to refuse it. False if that fails. */
static bool refuse_for_lack_of_files(struct acceptor *acceptor, int listening_fd)
{
	close_fd(&acceptor->spare_fd);

	int fd = make_nonblocking(accept(listening_fd, NULL, NULL));
	bool refused = fd >= 0;

	if (refused)
		turn_away(fd, OUT_OF_FILES);
	close_fd(&fd);
	open_spare(acceptor);
	return refused;
}

int acceptor_take(struct acceptor *acceptor, int listening_fd)
{
	int fd = make_nonblocking(accept(listening_fd, NULL, NULL));

	if (fd >= 0) {
		if (listening_fd == acceptor->sockets[TCP_SOCKET])
			setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
		return fd;
	}
	if (errno == EMFILE || errno == ENFILE)
		return refuse_for_lack_of_files(acceptor, listening_fd) ? NO_CLIENT : CANNOT_ACCEPT;
	return errno == EAGAIN || errno == EINTR || errno == ECONNABORTED ? NO_CLIENT
	                                                                  : CANNOT_ACCEPT;
}

void acceptor_set_paused(struct acceptor *acceptor, bool paused)
{
	if (paused == acceptor->paused)
		return;
	for (int i = 0; i < LISTENING_SOCKETS; i++)
		if (acceptor->sockets[i] >= 0)
			nudge_waitset_change(acceptor->set, acceptor->sockets[i],
			                     paused ? 0 : NUDGE_READABLE, NULL);
	acceptor->paused = paused;
}

void acceptor_unlink(const struct acceptor *acceptor)
{
	if (acceptor->sockets[UNIX_SOCKET] >= 0)
		unlink(acceptor->unix_address.sun_path);
}

void acceptor_close(struct acceptor *acceptor)
{
	for (int i = 0; i < LISTENING_SOCKETS; i++)
		close_fd(&acceptor->sockets[i]);
	close_fd(&acceptor->spare_fd);
}
