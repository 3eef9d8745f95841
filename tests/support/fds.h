/* fds.h: polling, reading, counting and using up file descriptors. */
#ifndef SUPPORT_FDS_H
#define SUPPORT_FDS_H

#include <stdbool.h>
#include <stddef.h>

/* The fd to poll for @fd's events. That is @fd itself, except for a kqueue of libkqueue's. */
extern int (*heard_through)(int fd);

/* Both fail on an error or a hang-up. */
bool readable(int fd);
void await_readable(int fd);

/* Wait for what one write() puts into a pipe. False if every writer closes the pipe first. */
bool read_from_pipe(int fd, void *data, size_t size);

int count_fds(void);

/* Set the limit on this process's fds to @count, or skip the test. */
void need_fds(unsigned count);

/* Open fds until the limit is reached. */
void use_up_fds(void);

/* Above any fd that a test has, unless it makes a bus for many members. */
#define ALL_FDS 128

/* Close every fd from 3 up to that, as a daemon does with closefrom(). */
void close_all_fds(void);

#endif
