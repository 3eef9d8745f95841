/*
 * kernel.c: every system knows who connected to a Unix socket. Linux also finds the owner of a
 * local TCP socket, through sock_diag(7).
 */
#include "access/kernel.h"

#include <unistd.h>

#define NO_CREDENTIALS "the kernel gave no credentials for it"

#ifdef __linux__

#include <errno.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/alloc.h"

#define CLOSED "it has closed its socket"
#define UNMAPPED "it has no id in the server's user namespace"
#define NO_ID UINT32_MAX

/* The ids that stand for all those which our user namespace does not map, or NO_ID. */
static uint32_t unmapped_uid, unmapped_gid;

/* The sum of one column of a file of numbers, or @otherwise if it cannot be opened. */
static uint64_t sum_column(const char *path, int column, uint64_t otherwise)
{
	FILE *file = fopen(path, "r");
	uint64_t sum = 0;

	if (!file)
		return otherwise;
	for (char line[128]; fgets(line, sizeof line, file);) {
		char *at = line;

		for (int i = 0; i < column; i++)
			(void)strtoull(at, &at, 10);
		sum += strtoull(at, NULL, 10);
	}
	fclose(file);
	return sum;
}

/* Where every id is mapped, the overflow id is an ordinary one, which is usually nobody's. */
static uint32_t find_unmapped(const char *map, const char *overflow)
{
	return sum_column(map, 2, 0) == UINT32_MAX ? NO_ID : sum_column(overflow, 0, 65534);
}

void kernel_init(void)
{
	unmapped_uid = find_unmapped("/proc/self/uid_map", "/proc/sys/kernel/overflowuid");
	unmapped_gid = find_unmapped("/proc/self/gid_map", "/proc/sys/kernel/overflowgid");
}

static bool get_credentials(int fd, struct ucred *peer)
{
	return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, peer, &(socklen_t){sizeof *peer}) == 0 &&
	       peer->uid != NO_ID;
}

const char *kernel_unix_user(int fd, uid_t *uid)
{
	struct ucred peer;

	if (!get_credentials(fd, &peer))
		return NO_CREDENTIALS;
	*uid = peer.uid;
	return *uid == unmapped_uid ? UNMAPPED : NULL;
}

bool kernel_unix_has_group(int fd, gid_t group)
{
	struct ucred peer;
	socklen_t size = 0;

	if (group == unmapped_gid || !get_credentials(fd, &peer))
		return false;

	bool found = peer.gid == group;

	/* Asking with no room gives the size of the list of supplementary groups. */
	if (found || getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, NULL, &size) == 0 || errno != ERANGE)
		return found;

	gid_t *groups = allocate(size);

	if (getsockopt(fd, SOL_SOCKET, SO_PEERGROUPS, groups, &size) == 0)
		for (size_t i = 0; i < size / sizeof *groups; i++)
			found |= groups[i] == group;
	free(groups);
	return found;
}

static void put_end(const union address *address, uint32_t host[4], uint16_t *port)
{
	if (address->any.sa_family == AF_INET)
		memcpy(host, &address->v4.sin_addr, sizeof address->v4.sin_addr);
	else
		memcpy(host, &address->v6.sin6_addr, sizeof address->v6.sin6_addr);
	*port = htons(address_port(address));
}

/* Look up the socket that is connected from @theirs to @ours. Returns NULL, or why that failed. */
static const char *find_socket(const union address *ours, const union address *theirs,
                               struct inet_diag_msg *found)
{
	struct {
		struct nlmsghdr header;
		struct inet_diag_req_v2 body;
	} request = {
		.header = {.nlmsg_len = sizeof request,
	                   .nlmsg_type = SOCK_DIAG_BY_FAMILY,
	                   .nlmsg_flags = NLM_F_REQUEST},
		.body = {.sdiag_family = ours->any.sa_family,
	                 .sdiag_protocol = IPPROTO_TCP,
	                 .idiag_states = UINT32_MAX,
	                 .id.idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}},
	};
	struct {
		struct nlmsghdr header;
		struct inet_diag_msg body;
	} reply;
	struct sockaddr_nl sender = {0};
	ssize_t size = -1;

	put_end(theirs, request.body.id.idiag_src, &request.body.id.idiag_sport);
	put_end(ours, request.body.id.idiag_dst, &request.body.id.idiag_dport);

	int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK, NETLINK_SOCK_DIAG);

	if (fd < 0)
		return "the server cannot open a netlink socket to ask";
	/* The kernel has answered by the time that send() returns. */
	if (send(fd, &request, sizeof request, 0) == sizeof request)
		size = recvfrom(fd, &reply, sizeof reply, 0, (struct sockaddr *)&sender,
		                &(socklen_t){sizeof sender});
	close(fd);
	if (size != sizeof reply || sender.nl_pid != 0 ||
	    reply.header.nlmsg_type != SOCK_DIAG_BY_FAMILY)
		return "the kernel's sock_diag did not find its socket";
	*found = reply.body;
	return NULL;
}

const char *kernel_loopback_user(int fd, const union address *ours, const union address *theirs,
                                 uid_t *uid)
{
	struct inet_diag_msg found;
	union address again;
	const char *why = find_socket(ours, theirs, &found);

	if (why)
		return why;
	/* A socket that no process has open has no inode, and may claim to be root's. */
	if (found.idiag_inode == 0)
		return CLOSED;
	/* Once the client's is gone, the lookup finds whoever listens or connects on its port. */
	if (found.idiag_state != TCP_ESTABLISHED && found.idiag_state != TCP_FIN_WAIT1 &&
	    found.idiag_state != TCP_FIN_WAIT2)
		return CLOSED;
	/* Only while our end lives can no newer connection have the same two addresses. */
	if (!address_of_peer(fd, &again))
		return CLOSED;
	*uid = found.idiag_uid;
	return *uid == unmapped_uid ? UNMAPPED : NULL;
}

#else

void kernel_init(void)
{
}

const char *kernel_unix_user(int fd, uid_t *uid)
{
	gid_t gid;

	return getpeereid(fd, uid, &gid) == 0 ? NULL : NO_CREDENTIALS;
}

bool kernel_unix_has_group(int fd, gid_t group)
{
	uid_t uid;
	gid_t gid;

	return getpeereid(fd, &uid, &gid) == 0 && gid == group;
}

const char *kernel_loopback_user(int fd, const union address *ours, const union address *theirs,
                                 uid_t *uid)
{
	(void)fd, (void)ours, (void)theirs, (void)uid;
	return "this system does not say who owns a TCP socket";
}

#endif
