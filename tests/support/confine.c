/* confine.c: mount namespaces, and seccomp filters by way of libseccomp. */
#include "confine.h"

#include <errno.h>
#include <stdio.h>
#if HAVE_SECCOMP
#include <seccomp.h>
#endif

#include "expect.h"

void own_mounts(void)
{
	if (unshare(CLONE_NEWNS) != 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0)
		skip("cannot make a mount namespace");
}

void mount_or_skip(const char *source, const char *target, const char *type, unsigned long flags,
                   const char *data)
{
	char reason[200];

	own_mounts();
	if (mount(source, target, type, flags, data) == 0)
		return;
	snprintf(reason, sizeof reason, "cannot mount %s: %s", target, strerror(errno));
	skip(reason);
}

#if HAVE_SECCOMP
static void load_filter(const char *names, int error, const struct scmp_arg_cmp *condition)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
	uint32_t action = error == FATAL ? SCMP_ACT_KILL_PROCESS : SCMP_ACT_ERRNO(error);
	char name[32];

	for (int used; sscanf(names, "%31s%n", name, &used) == 1; names += used)
		OK(seccomp_rule_add_array(filter, action, seccomp_syscall_resolve_name(name),
		                          condition != NULL, condition));
	if (seccomp_load(filter) != 0)
		skip("cannot load a seccomp filter");
	seccomp_release(filter);
}

void refuse_calls(const char *names, int error)
{
	load_filter(names, error, NULL);
}

void refuse_calls_with(const char *names, int error, unsigned index, long value)
{
	load_filter(names, error, &SCMP_CMP(index, SCMP_CMP_EQ, value, 0));
}
#else
void refuse_calls(const char *names, int error)
{
	refuse_calls_with(names, error, 0, 0);
}

void refuse_calls_with(const char *names, int error, unsigned index, long value)
{
	(void)names, (void)error, (void)index, (void)value;
	skip("this build has no libseccomp");
}
#endif
