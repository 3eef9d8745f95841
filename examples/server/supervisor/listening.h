/* listening.h: opening the sockets on which the server listens. They are non-blocking. */
#ifndef SERVER_LISTENING_H
#define SERVER_LISTENING_H

#include <sys/socket.h>
#include <sys/un.h>

/* Each returns an fd, or -1 having logged why not. */

/* A *@port of 0 becomes the one that the system has chosen. */
int listen_on_loopback(unsigned *port);
/* Listen where PostgreSQL's clients look for a server on @port, and leave the path in @address. */
int listen_in_directory(const char *directory, unsigned port, struct sockaddr_un *address);

#endif
