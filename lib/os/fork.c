/* fork.c: the library's fork hooks. Their lock is private: no other process can wait for it. */
#include "os/fork.h"

#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint32_t depth; /* changes only in a new child, which has one thread */

void nu_forks_hold(void)
{
	pthread_mutex_lock(&lock);
}

void nu_forks_release(void)
{
	pthread_mutex_unlock(&lock);
}

static void in_child(void)
{
	depth++;
	nu_forks_release();
}

static void install(void)
{
	pthread_atfork(nu_forks_hold, nu_forks_release, in_child);
}

void nu_forks_track(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, install);
}

uint64_t nu_incarnation(void)
{
	return (uint64_t)depth << 32 | (uint32_t)getpid();
}
