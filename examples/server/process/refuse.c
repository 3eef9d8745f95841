/* refuse.c: a refusal is one error message, sent without waiting and without a session. */
#include "process/refuse.h"

#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "access/address.h"
#include "common/log.h"
#include "wire/reply.h"

enum {
	RESERVED_FILES = 8
};

bool nearly_out_of_files(int fd)
{
	struct rlimit limit;

	return getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
	       (rlim_t)fd + RESERVED_FILES >= limit.rlim_cur;
}

bool has_free_file(void)
{
	int fd = dup(STDIN_FILENO);

	return fd >= 0 && close(fd) == 0;
}

static void log_refusal(int fd, const char *reason)
{
	union address peer;
	char host[INET6_ADDRSTRLEN];

	if (!address_of_peer(fd, &peer)) {
		log_line("refusing a client: [host=unknown] %s", reason);
	} else if (peer.any.sa_family == AF_UNIX) {
		log_line("refusing a client: [host=local] %s", reason);
	} else {
		address_host(&peer, host);
		log_line("refusing a client: [host=%s port=%u] %s", host, address_port(&peer),
		         reason);
	}
}

void turn_away(int fd, const char *why)
{
	struct buffer out = {0};
	struct error error;
	char unread[1024];

	error_set(&error, TOO_MANY_CONNECTIONS, TOO_MANY_CLIENTS "%s", why);
	log_refusal(fd, error.message);
	reply_error(&out, ERROR_RESPONSE, "FATAL", &error);
	/* Closing a socket with unread input resets it, which could cost the client this reply. */
	recv(fd, unread, sizeof unread, 0);
	send(fd, out.data, out.size, 0);
	buffer_free(&out);
}
