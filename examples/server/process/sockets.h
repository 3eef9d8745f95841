/* sockets.h: listening, and handing clients to workers. Every socket is non-blocking. */
#ifndef SERVER_SOCKETS_H
#define SERVER_SOCKETS_H

#include <stdbool.h>
#include <sys/socket.h>
#include <sys/un.h>

/* Each returns an fd, or -1 having logged why not. A *@port of 0 becomes the one that is chosen. */
int listen_on_loopback(unsigned *port);
int listen_in_directory(const char *directory, unsigned port, struct sockaddr_un *address);

/* Returns -1 and sets errno on failure, as do the next three. */
int accept_client(int listener, bool tcp);
int make_channel(int ends[2]);
int send_fd(int channel, int fd);
/* EMFILE means that one came and was lost, and EPIPE that the other end has closed. */
int receive_fd(int channel);

/* Whether @fd is among the last few that this process may have, which serve to say no. */
bool nearly_out_of_files(int fd);
/* Tell a client that no worker will serve that there are too many, and log it. */
void turn_away(int fd, const char *why);

#endif
