/* process.c: process.h for Linux, where a pid namespace is known by its inode in /proc. */
#include "os/process.h"

#include <errno.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/fork.h"

/*
 * The answer is looked up once in each incarnation.
 *
 * [space] A thread writes `space`, then releases `looked_up_by`; others acquire that first. Threads
 * that race find the same answer.
 */
uint64_t nu_process_pid_space(void)
{
	static shared64 space, looked_up_by; /* the answer, and the incarnation that it is for */
	uint64_t self = nu_fork_incarnation();
	struct stat status;

	if (LOAD(looked_up_by, acquire) == self) /* [space] */
		return LOAD(space, relaxed);
	/*
	 * Without /proc, as after chroot, `space` is left as it was inherited. That is right only
	 * if the parent is in our namespace. If it is not, getppid() gives 0, and we cannot tell
	 * ours.
	 */
	if (stat("/proc/self/ns/pid", &status) == 0)
		STORE(space, status.st_ino, relaxed);
	else if (getppid() == 0)
		STORE(space, 0, relaxed);
	STORE(looked_up_by, self, release); /* [space] */
	return LOAD(space, relaxed);
}

/* A child may have no /proc, so its parent looks up the answer for it to inherit. */
static void look_up_before_fork(void)
{
	nu_process_pid_space();
}

static void install_fork_hook(void)
{
	pthread_atfork(look_up_before_fork, NULL, NULL);
}

void nu_process_start(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	nu_fork_track();
	pthread_once(&once, install_fork_hook);
}

int nu_process_random(uint64_t *value)
{
	return getentropy(value, sizeof *value) ? -errno : 0;
}
