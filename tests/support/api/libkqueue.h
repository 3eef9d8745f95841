/* libkqueue.h: polling a kqueue, which libkqueue does not provide for. */
#ifndef SUPPORT_API_LIBKQUEUE_H
#define SUPPORT_API_LIBKQUEUE_H

#if ON_LIBKQUEUE
/* The epoll set behind @fd if that is a kqueue, else @fd. poll() asks this by itself. */
int heard_through(int fd);
#else
#define heard_through(fd) (fd)
#endif

#endif
