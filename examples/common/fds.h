/* fds.h: looking after the file descriptors of a process. */
#ifndef COMMON_FDS_H
#define COMMON_FDS_H

/*
 * Call this first. A program that starts with fd 0, 1 or 2 closed would give that number to its
 * next socket or file, and then write its output or its log there.
 */
void occupy_standard_fds(void);

/* Raise the soft limit on open files as far as the system allows. */
void raise_fd_limit(void);

/* Returns @fd, which may be the -1 of the call that failed to make it. */
int make_nonblocking(int fd);

/* Close *@fd unless it is -1, and make it -1. */
void close_fd(int *fd);

#endif
