/* catcher.c: the process's list of catchers. */
#include "latch/catcher.h"

#include <pthread.h>
#include <stdlib.h>

#include "os/platform.h"

/*
 * An entry is never freed, so a signal handler walks the list with no lock. Only its own `thread`
 * may follow `sleeper`, which another thread could be freeing.
 */
struct catcher {
	struct catcher *next;
	struct sleeper *_Atomic sleeper; /* NULL if the entry is spare */
	_Atomic(pthread_t) thread;
	shared64 incarnation; /* a child's copies of its parent's entries are of no effect */
	atomic_int signo;
	enum catching how;
};

static struct catcher *_Atomic catchers; /* changed under nu_fork_lock() */

static struct catcher *first_catcher(void)
{
	return LOAD(catchers, acquire); /* [catcher] */
}

/* The sleeper for which @catcher catches @signo in this process, or NULL. */
static struct sleeper *sleeper_of(struct catcher *catcher, int signo, uint64_t incarnation)
{
	struct sleeper *sleeper = LOAD(catcher->sleeper, acquire); /* [catcher] */

	if (sleeper && LOAD(catcher->incarnation, relaxed) == incarnation &&
	    LOAD(catcher->signo, relaxed) == signo)
		return sleeper;
	return NULL;
}

static bool is_on_this_thread(struct catcher *catcher)
{
	return pthread_equal(LOAD(catcher->thread, relaxed), pthread_self());
}

/* Whether @other and a new catcher could take each other's signals. */
static bool conflicts(struct catcher *other, const struct sleeper *sleeper, enum catching how)
{
	if (!sleeper_of(other, sleeper->signo, sleeper->seat->incarnation))
		return false;
	if (is_on_this_thread(other))
		return how == CATCH_BY_READING || other->how == CATCH_BY_READING;
	/* A signal that is sent to the whole process goes to only one of its threads. */
	return !HAVE_THREAD_SIGNALS;
}

/* Finds or allocates a @spare entry, unless some entry conflicts. The caller has nu_fork_lock(). */
static int find_spare(const struct sleeper *sleeper, enum catching how, struct catcher **spare)
{
	*spare = NULL;
	for (struct catcher *catcher = first_catcher(); catcher; catcher = catcher->next) {
		if (conflicts(catcher, sleeper, how))
			return -EBUSY;
		if (!LOAD(catcher->sleeper, acquire)) /* [catcher] */
			*spare = catcher;
	}
	if (*spare)
		return 0;
	*spare = calloc(1, sizeof **spare);
	if (!*spare)
		return -ENOMEM;
	(*spare)->next = first_catcher();
	STORE(catchers, *spare, release); /* [catcher] */
	return 0;
}

int nu_catcher_add(struct sleeper *sleeper, enum catching how)
{
	struct catcher *catcher;

	nu_fork_lock();
	int error = find_spare(sleeper, how, &catcher);

	if (!error) {
		STORE(catcher->thread, pthread_self(), relaxed);
		STORE(catcher->incarnation, sleeper->seat->incarnation, relaxed);
		STORE(catcher->signo, sleeper->signo, relaxed);
		catcher->how = how;
		STORE(catcher->sleeper, sleeper, release); /* [catcher] */
		sleeper->catcher = catcher;
	}
	nu_fork_unlock();
	return error;
}

void nu_catcher_remove(struct sleeper *sleeper)
{
	STORE(sleeper->catcher->sleeper, NULL, release); /* [catcher] */
}

enum catching nu_catcher_how(const struct sleeper *sleeper)
{
	return sleeper->catcher->how;
}

bool nu_catcher_exists(int signo)
{
	uint64_t incarnation = nu_fork_incarnation();

	for (struct catcher *catcher = first_catcher(); catcher; catcher = catcher->next)
		if (sleeper_of(catcher, signo, incarnation) && is_on_this_thread(catcher))
			return true;
	return false;
}

void nu_catcher_run_actions(int signo)
{
	uint64_t incarnation = nu_fork_incarnation();

	for (struct catcher *catcher = first_catcher(); catcher; catcher = catcher->next) {
		struct sleeper *sleeper = sleeper_of(catcher, signo, incarnation);

		if (!sleeper || !is_on_this_thread(catcher))
			continue;
		signal_action *action = LOAD(sleeper->action, acquire); /* [catcher] */

		if (action)
			action(sleeper->member);
	}
}
