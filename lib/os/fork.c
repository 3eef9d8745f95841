/* fork.c: the library's fork hooks. Their lock is private: no other process can wait for it. */
#include "os/fork.h"

#include <assert.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "os/cancel.h"
#include "os/resident.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local unsigned holds; /* how many times over this thread has the lock */

/* These three are guarded by the lock. */
static int holders_cancellation;
static sigset_t holders_mask;
static struct fork_hook *hooks;

/*
 * Where it can, the incarnation lies in a page that the kernel zeroes in a child. That also catches
 * a clone() or a _Fork(), which run no hook. These are all relaxed: they order nothing.
 */
static shared64 unwiped_word;
static shared64 *word = &unwiped_word;
static shared32 serial;

/* It nests, because a host's own fork hooks may call us while ours have the lock. */
void nu_fork_lock(void)
{
	sigset_t all, before;

	/* A signal handler that came in here could fork, or jump away with the lock held. */
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	if (holds++)
		return;
	int cancellation = cancel_disable();

	pthread_mutex_lock(&lock);
	holders_cancellation = cancellation;
	holders_mask = before;
}

void nu_fork_unlock(void)
{
	assert(holds);
	if (--holds)
		return;
	int cancellation = holders_cancellation;
	sigset_t mask = holders_mask;

	pthread_mutex_unlock(&lock);
	cancel_restore(&cancellation);
	pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

void nu_fork_add_hook(struct fork_hook *hook)
{
	assert(holds);
	for (const struct fork_hook *h = hooks; h; h = h->next)
		if (h == hook)
			return;
	hook->next = hooks;
	hooks = hook;
}

/* Replaces the incarnation @stale. Threads that race all return the winner's. */
static uint64_t reincarnate(uint64_t stale)
{
	uint64_t fresh = FIELD_PUT(FETCH_ADD(serial, 1, relaxed) + 1, INCARNATION_SERIAL) |
	                 FIELD_PUT((uint32_t)getpid(), INCARNATION_PID);

	return CAS(*word, stale, fresh, relaxed) ? fresh : stale;
}

/* The lock is held here, since nu_fork_lock() is the hook that runs before the fork. */
static void in_child(void)
{
	reincarnate(LOAD(*word, relaxed));
	for (const struct fork_hook *hook = hooks; hook; hook = hook->next)
		hook->in_child();
	nu_fork_unlock();
}

/* Returns a page that reads as zero in every child, or NULL if the system has none. */
static void *map_wiped_page(void)
{
#ifdef __linux__
	void *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (page != MAP_FAILED && madvise(page, 1, MADV_WIPEONFORK) == 0)
		return page;
	if (page != MAP_FAILED)
		munmap(page, 1);
#endif
	return NULL;
}

static void install(void)
{
	shared64 *page = map_wiped_page();

	if (page)
		word = page;
	pthread_atfork(nu_fork_lock, nu_fork_unlock, in_child);
}

void nu_fork_track(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	/* Outside the once: this needs the loader's lock, whose holder may wait for the once. */
	nu_resident_stay();
	pthread_once(&once, install);
}

uint64_t nu_fork_incarnation(void)
{
	uint64_t self = LOAD(*word, relaxed);
	pid_t pid = (pid_t)FIELD_GET(self, INCARNATION_PID);
	bool stale = !self || (word == &unwiped_word && pid != getpid());

	return stale ? reincarnate(self) : self;
}

const shared64 *nu_fork_incarnation_word(void)
{
	return word;
}
