/* listening.h: opening the sockets on which the server listens. They are non-blocking. */
#ifndef SERVER_LISTENING_H
#define SERVER_LISTENING_H

#include <sys/socket.h>
#include <sys/un.h>

#include "access/address.h"

/* Each returns an fd, or -1 having logged why not. */

int listen_on_tcp(const union address *address);
/* Listen where PostgreSQL's clients look for a server on @port, and leave the path in @address. */
int listen_in_directory(const char *directory, unsigned port, struct sockaddr_un *address);

/*
 * Where the kernel can, keep the clients of this Unix socket from sending fds. Whoever reads the
 * bytes closes those fds, and closing a socket waits as long as its sender set it to linger.
 */
void refuse_passed_fds(int fd);

#endif
