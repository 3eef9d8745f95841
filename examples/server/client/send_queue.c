/* send_queue.c: each system has its own name for the same question. */
#include "client/send_queue.h"

#include <sys/ioctl.h>
#include <sys/socket.h>

bool send_queue_is_empty(int fd)
{
	int bytes = 0;

#if defined(SO_NWRITE) /* macOS */
	getsockopt(fd, SOL_SOCKET, SO_NWRITE, &bytes, &(socklen_t){sizeof bytes});
#elif defined(FIONWRITE) /* FreeBSD, NetBSD */
	ioctl(fd, FIONWRITE, &bytes);
#else
	ioctl(fd, TIOCOUTQ, &bytes);
#endif
	return bytes == 0;
}
