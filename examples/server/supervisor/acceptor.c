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
#include "supervisor/service.h"
#include "wire/error.h"

/* Returns NULL, or why the server cannot listen at @fd. */
static const char *prepare(const struct config *config, int fd)
{
	union address address;

	if (!address_of_socket(fd, &address))
		return "is not a socket";
	if (address.any.sa_family == AF_UNIX)
		return NULL;
	if (address.any.sa_family != AF_INET && address.any.sa_family != AF_INET6)
		return "is neither a Unix socket nor a TCP one";
	if (address_is_loopback(&address))
		return NULL;
	/* Clients inherit this. Without it, a listener whose host has vanished would stay. */
	setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
	return may_face_network(config) ? NULL : NETWORK_NEEDS;
}

bool acceptor_adopt(struct acceptor *acceptor, const struct config *config, int fd)
{
	const char *why =
		acceptor->count < LISTENING_SOCKETS ? prepare(config, fd) : "is one too many";

	if (why) {
		log_line("cannot listen: fd %d %s", fd, why);
		close(fd);
		return false;
	}
	acceptor->sockets[acceptor->count++] = make_nonblocking(fd);
	return true;
}

static bool open_own_sockets(struct acceptor *acceptor, const struct config *config)
{
	unsigned port = config->port;
	union address address;
	struct sockaddr_un path;
	int fd;

	for (unsigned i = 0; i < config->addresses.count; i++) {
		if (!address_parse(config->addresses.values[i], port, &address) ||
		    (fd = listen_on_tcp(&address)) < 0 || !acceptor_adopt(acceptor, config, fd))
			return false;
		/* With --port 0, the system chooses for the first address, and the rest follow. */
		if (address_of_socket(fd, &address))
			port = address_port(&address);
	}
	if (!config->socket_dir)
		return true;
	if ((fd = listen_in_directory(config->socket_dir, port, &path)) < 0)
		return false;
	acceptor->unix_address = path;
	return acceptor_adopt(acceptor, config, fd);
}

bool acceptor_open(struct acceptor *acceptor, const struct config *config)
{
	int first, passed = service_sockets(&first);

	*acceptor = (struct acceptor){.spare_fd = -1};
	if (passed == 0)
		return open_own_sockets(acceptor, config);
	for (int i = 0; i < passed; i++) {
		refuse_passed_fds(first + i);
		if (!acceptor_adopt(acceptor, config, first + i))
			return false;
	}
	return passed > 0;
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
	for (int i = 0; i < acceptor->count && result == 0; i++)
		result = nudge_waitset_add(set, acceptor->sockets[i], NUDGE_READABLE, NULL);
	if (result < 0)
		log_line("cannot wait for clients: %s", nudge_strerror(result));
	return result == 0;
}

void acceptor_announce(const struct acceptor *acceptor)
{
	union address address;
	char name[ADDRESS_NAME_SIZE];

	for (int i = 0; i < acceptor->count; i++)
		if (address_of_socket(acceptor->sockets[i], &address) &&
		    address.any.sa_family == AF_UNIX)
			log_line("accepting clients at %s", address.local.sun_path);
	for (int i = 0; i < acceptor->count; i++) {
		if (!address_of_socket(acceptor->sockets[i], &address) ||
		    address.any.sa_family == AF_UNIX)
			continue;
		address_name(&address, name);
		log_line("listening on %s", name);
	}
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
	union address peer = {.any.sa_family = AF_UNIX};
	int fd = make_nonblocking(accept(listening_fd, &peer.any, &(socklen_t){sizeof peer}));

	if (fd >= 0) {
		if (peer.any.sa_family != AF_UNIX)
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
	for (int i = 0; i < acceptor->count; i++)
		nudge_waitset_change(acceptor->set, acceptor->sockets[i],
		                     paused ? 0 : NUDGE_READABLE, NULL);
	acceptor->paused = paused;
}

void acceptor_unlink(const struct acceptor *acceptor)
{
	if (*acceptor->unix_address.sun_path)
		unlink(acceptor->unix_address.sun_path);
}

void acceptor_close(struct acceptor *acceptor)
{
	while (acceptor->count > 0)
		close(acceptor->sockets[--acceptor->count]);
	close_fd(&acceptor->spare_fd);
}
