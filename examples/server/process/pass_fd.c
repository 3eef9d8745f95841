/* pass_fd.c: each fd travels with one byte, in the way that Linux, macOS and the BSDs all have. */
#include "process/pass_fd.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

#include "common/fds.h"

int make_socket_pair(int ends[2])
{
	if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) < 0)
		return -1;
	make_nonblocking(ends[0]);
	make_nonblocking(ends[1]);
	return 0;
}

/* One byte that carries one fd. */
struct parcel {
	char byte;
	struct iovec data;
	struct msghdr message;
	_Alignas(struct cmsghdr) char control[64];
};

static void parcel_init(struct parcel *parcel)
{
	*parcel = (struct parcel){
		.data = {&parcel->byte, 1},
		.message = {.msg_iov = &parcel->data,
	                    .msg_iovlen = 1,
	                    .msg_control = parcel->control,
	                    .msg_controllen = CMSG_SPACE(sizeof(int))},
	};
}

int send_fd(int end, int fd)
{
	struct parcel parcel;

	parcel_init(&parcel);

	struct cmsghdr *header = (struct cmsghdr *)parcel.control;

	header->cmsg_level = SOL_SOCKET;
	header->cmsg_type = SCM_RIGHTS;
	header->cmsg_len = CMSG_LEN(sizeof fd);
	memcpy(CMSG_DATA(header), &fd, sizeof fd);
	return sendmsg(end, &parcel.message, 0) < 0 ? -1 : 0;
}

int receive_fd(int end)
{
	struct parcel parcel;
	int fd;

	parcel_init(&parcel);

	ssize_t size = recvmsg(end, &parcel.message, 0);

	/* macOS drops an fd for which there is no room, and leaves its byte for the next call. */
	if (size < 0 && errno == EMSGSIZE) {
		parcel_init(&parcel);
		size = recvmsg(end, &parcel.message, 0);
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
