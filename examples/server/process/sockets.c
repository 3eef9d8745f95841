/* sockets.c: only calls that Linux, macOS and the BSDs all have. */
#include "process/sockets.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "wire/protocol.h"

enum {
	BACKLOG = 65535,
	RESERVED_FILES = 8
};

static int non_blocking(int fd)
{
	if (fd >= 0)
		fcntl(fd, F_SETFL, O_NONBLOCK);
	return fd;
}

static void turn_on(int fd, int level, int option)
{
	setsockopt(fd, level, option, &(int){1}, sizeof(int));
}

static int listen_at(const void *address, socklen_t size, const char *name)
{
	int fd =
		non_blocking(socket(((const struct sockaddr *)address)->sa_family, SOCK_STREAM, 0));

	if (fd >= 0) {
		turn_on(fd, SOL_SOCKET, SO_REUSEADDR);
		if (bind(fd, address, size) == 0 && listen(fd, BACKLOG) == 0)
			return fd;
	}
	log_event("cannot listen at %s: %s", name, strerror(errno));
	if (fd >= 0)
		close(fd);
	return -1;
}

int listen_on_loopback(unsigned *port)
{
	struct sockaddr_in address = {.sin_family = AF_INET,
	                              .sin_port = htons(*port),
	                              .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	socklen_t size = sizeof address;
	char name[32];

	snprintf(name, sizeof name, "127.0.0.1:%u", *port);

	int fd = listen_at(&address, size, name);

	if (fd >= 0 && getsockname(fd, (struct sockaddr *)&address, &size) == 0)
		*port = ntohs(address.sin_port);
	return fd;
}

/* A server that was killed leaves a socket that nobody answers. */
static void remove_if_stale(const struct sockaddr_un *address)
{
	struct stat status;

	if (lstat(address->sun_path, &status) < 0 || !S_ISSOCK(status.st_mode))
		return;

	int probe = non_blocking(socket(AF_UNIX, SOCK_STREAM, 0));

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
		log_event("cannot listen in %s: a socket's path has at most %zu bytes", directory,
		          sizeof address->sun_path - 1);
		return -1;
	}
	remove_if_stale(address);

	/* As in PostgreSQL, the directory's permissions decide who may connect. */
	mode_t mask = umask(0);
	int fd = listen_at(address, sizeof *address, address->sun_path);

	umask(mask);
	return fd;
}

int accept_client(int listener, bool tcp)
{
	int fd = non_blocking(accept(listener, NULL, NULL));

	if (fd >= 0 && tcp)
		turn_on(fd, IPPROTO_TCP, TCP_NODELAY);
	return fd;
}

int make_channel(int ends[2])
{
	if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) < 0)
		return -1;
	non_blocking(ends[0]);
	non_blocking(ends[1]);
	return 0;
}

/* One byte that carries one fd. */
struct parcel {
	char byte;
	struct iovec data;
	struct msghdr message;
	_Alignas(struct cmsghdr) char control[64];
};

static void wrap(struct parcel *parcel)
{
	*parcel = (struct parcel){
		.data = {&parcel->byte, 1},
		.message = {.msg_iov = &parcel->data,
	                    .msg_iovlen = 1,
	                    .msg_control = parcel->control,
	                    .msg_controllen = CMSG_SPACE(sizeof(int))},
	};
}

int send_fd(int channel, int fd)
{
	struct parcel parcel;

	wrap(&parcel);

	struct cmsghdr *header = (struct cmsghdr *)parcel.control;

	header->cmsg_level = SOL_SOCKET;
	header->cmsg_type = SCM_RIGHTS;
	header->cmsg_len = CMSG_LEN(sizeof fd);
	memcpy(CMSG_DATA(header), &fd, sizeof fd);
	return sendmsg(channel, &parcel.message, 0) < 0 ? -1 : 0;
}

int receive_fd(int channel)
{
	struct parcel parcel;
	int fd;

	wrap(&parcel);

	ssize_t size = recvmsg(channel, &parcel.message, 0);

	/* macOS drops an fd for which there is no room, and leaves its byte for the next call. */
	if (size < 0 && errno == EMSGSIZE) {
		wrap(&parcel);
		size = recvmsg(channel, &parcel.message, 0);
	}
	if (size < 0)
		return -1;

	struct cmsghdr *header = CMSG_FIRSTHDR(&parcel.message);

	if (size == 0 || !header || parcel.message.msg_flags & MSG_CTRUNC) {
		errno = size == 0 ? EPIPE : EMFILE;
		return -1;
	}
	memcpy(&fd, CMSG_DATA(header), sizeof fd);
	return fd;
}

bool nearly_out_of_files(int fd)
{
	struct rlimit limit;

	return getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
	       (rlim_t)fd + RESERVED_FILES >= limit.rlim_cur;
}

void turn_away(int fd, const char *why)
{
	struct buffer out = {0};
	struct error error;
	char unread[1024];

	error_set(&error, TOO_MANY_CONNECTIONS, TOO_MANY_CLIENTS "%s", why);
	log_event("refusing a client: %s", error.message);
	reply_error(&out, ERROR_RESPONSE, "FATAL", &error);
	recv(fd, unread, sizeof unread, 0);
	send(fd, out.data, out.size, 0);
	buffer_free(&out);
}
