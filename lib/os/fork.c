/* fork.c: the library's fork hooks. Their lock is private: no other process can wait for it. */
#include "os/fork.h"

#include <pthread.h>
#include <unistd.h>

#include "os/atomics.h"
#include "os/os.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static shared64 *known; /* saves a getpid(); zero again after a clone() that ran no hook */
static uint32_t depth;  /* changes only in a new child, which has one thread */

void nu_forks_hold(void)
{
	pthread_mutex_lock(&lock);
}

void nu_forks_release(void)
{
	pthread_mutex_unlock(&lock);
}

static uint64_t look_up(void)
{
	uint64_t self = (uint64_t)depth << 32 | (uint32_t)getpid();

	if (known)
		STORE(*known, self, relaxed); /* every thread would store the same */
	return self;
}

static void in_child(void)
{
	depth++;
	look_up();
	nu_forks_release();
}

static void install(void)
{
	known = nu_os_wiped_on_fork();
	pthread_atfork(nu_forks_hold, nu_forks_release, in_child);
}

void nu_forks_track(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, install);
}

uint64_t nu_incarnation(void)
{
	uint64_t self = known ? LOAD(*known, relaxed) : 0;

	return self ? self : look_up();
}
