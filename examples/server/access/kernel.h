/* kernel.h: what the kernel says of the user at the other end of a socket. */
#ifndef SERVER_KERNEL_H
#define SERVER_KERNEL_H

#include <stdbool.h>
#include <sys/types.h>

#include "access/address.h"

/* Call this once, before the others. */
void kernel_init(void);

/* Each returns NULL having set *@uid, or else why the user cannot be known. */
const char *kernel_unix_user(int fd, uid_t *uid);
const char *kernel_loopback_user(int fd, const union address *ours, const union address *theirs,
                                 uid_t *uid);

/* Whether the process that connected to the Unix socket @fd had @group. */
bool kernel_unix_has_group(int fd, gid_t group);

#endif
