/* pass_fd.h: sending an open file descriptor to another process, over a pair of Unix sockets. */
#ifndef SERVER_PASS_FD_H
#define SERVER_PASS_FD_H

/* Each returns -1 and sets errno on failure, and none blocks. */

int make_socket_pair(int ends[2]);
int send_fd(int end, int fd);
/* EMFILE means that an fd came and was lost, and EPIPE that the other end has closed. */
int receive_fd(int end);

#endif
