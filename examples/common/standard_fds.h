/* SPDX-License-Identifier: MIT */
/*
 * standard_fds.h: a program that starts with fd 0, 1 or 2 closed would give that number to its
 * next socket or file, and then write its output or its log there.
 */
#ifndef STANDARD_FDS_H
#define STANDARD_FDS_H

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* Call this first. Each stand-in is open the wrong way, so using it fails as it would have. */
static inline void occupy_standard_fds(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 &&
		    open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0)
			err(EXIT_FAILURE, "fd %d is closed, and /dev/null cannot take its place",
			    fd);
}

#endif
