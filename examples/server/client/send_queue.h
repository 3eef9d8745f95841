/* send_queue.h: asking the kernel what a TCP socket has yet to deliver. */
#ifndef SERVER_SEND_QUEUE_H
#define SERVER_SEND_QUEUE_H

#include <stdbool.h>

/* Whether the peer has acknowledged all that was written to @fd. */
bool send_queue_is_empty(int fd);

#endif
