/* listening.c: a TCP socket at an address, and a Unix socket in a directory. */
#include "supervisor/listening.h"

#include <errno.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/fds.h"
#include "common/log.h"

enum {
	ACCEPT_QUEUE = 65535, /* the kernel lowers this to its own limit */
};

/* Linux 6.16 added it. This is its number wherever the options have the usual numbers. */
#if defined(__linux__) && !defined(SO_PASSRIGHTS) && SO_PEERGROUPS == 59
#define SO_PASSRIGHTS 83
#endif

void refuse_passed_fds(int fd)
{
#ifdef SO_PASSRIGHTS
	setsockopt(fd, SOL_SOCKET, SO_PASSRIGHTS, &(int){0}, sizeof(int));
#else
	(void)fd;
#endif
}

static int open_socket(int family)
{
	return make_nonblocking(socket(family, SOCK_STREAM, 0));
}

static int listen_at(const struct sockaddr *address, socklen_t size, const char *name)
{
	int fd = open_socket(address->sa_family);

	if (fd >= 0) {
		setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
		/* So that :: means the same on every system, and can stand beside 0.0.0.0. */
		if (address->sa_family == AF_INET6)
			setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){1}, sizeof(int));
		if (address->sa_family == AF_UNIX)
			refuse_passed_fds(fd);
		if (bind(fd, address, size) == 0 && listen(fd, ACCEPT_QUEUE) == 0)
			return fd;
	}
	log_line("cannot listen at %s: %s", name, strerror(errno));
	close_fd(&fd);
	return -1;
}

int listen_on_tcp(const union address *address)
{
	char name[ADDRESS_NAME_SIZE];

	address_name(address, name);
	return listen_at(&address->any, address_size(address), name);
}

/* A server that was killed leaves a socket that nobody answers. */
static void remove_if_stale(const struct sockaddr_un *address)
{
	struct stat status;

	if (lstat(address->sun_path, &status) < 0 || !S_ISSOCK(status.st_mode))
		return;

	int probe = open_socket(AF_UNIX);

	if (probe < 0)
		return;
	if (connect(probe, (const struct sockaddr *)address, sizeof *address) < 0 &&
	    errno == ECONNREFUSED)
		unlink(address->sun_path);
	close(probe);
}

int listen_in_directory(const char *directory, unsigned port, struct sockaddr_un *address)
{
	*address = (struct sockaddr_un){.sun_family = AF_UNIX};
	if ((size_t)snprintf(address->sun_path, sizeof address->sun_path, "%s/.s.PGSQL.%u",
	                     directory, port) >= sizeof address->sun_path) {
		log_line("cannot listen in %s: a socket's path has at most %zu bytes", directory,
		         sizeof address->sun_path - 1);
		return -1;
	}
	remove_if_stale(address);

	/* Whoever can reach the directory may connect, and is then judged by the gate. */
	mode_t mask = umask(0);
	int fd = listen_at((struct sockaddr *)address, sizeof *address, address->sun_path);

	umask(mask);
	return fd;
}
