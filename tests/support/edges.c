/* edges.c: an epoll set with one fd in it. */
#include "edges.h"

#include <errno.h>
#include <sys/epoll.h>

#include "expect.h"

int watch_edges(int fd)
{
	struct epoll_event event = {.events = EPOLLIN | EPOLLET};
	int edges = epoll_create1(EPOLL_CLOEXEC);

	OK(epoll_ctl(edges, EPOLL_CTL_ADD, fd, &event));
	return edges;
}

bool take_edge(int edges, bool wait)
{
	struct epoll_event event;
	int count;

	while ((count = epoll_wait(edges, &event, 1, wait ? -1 : 0)) < 0)
		EXPECT_EQ(errno, EINTR);
	return count;
}
