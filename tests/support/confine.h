/* confine.h: the namespaces, mounts and filters with which Linux's hosts confine a process. */
#ifndef SUPPORT_CONFINE_H
#define SUPPORT_CONFINE_H

#include <sched.h>
#include <sys/mount.h>

/* Each skips the test where it is not possible. No mount is seen outside the test. */
void own_mounts(void);
void mount_or_skip(const char *source, const char *target, const char *type, unsigned long flags,
                   const char *data);

#define FATAL 0 /* in place of an error: the call kills the process */

/* Make the system calls in @names, which has spaces between them, fail with @error. */
void refuse_calls(const char *names, int error);

/* Likewise, only when argument @index, from 0, is @value. */
void refuse_calls_with(const char *names, int error, unsigned index, long value);

#endif
