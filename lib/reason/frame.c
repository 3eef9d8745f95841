/* frame.c: a runner for each thread that dispatches, and the canaries on their stacks. */
#include "reason/frame.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "os/cancel.h"
#include "os/clock.h"
#include "os/cpu.h"
#include "os/fork.h"

/* Long enough that whatever the thread calls after a jump is all but sure to overwrite some. */
#define CANARY_WORDS 32
#define CANARY ((uintptr_t)UINT64_C(0xa5c3e1f00f1e3c5a))
#define FOUR(x) x, x, x, x

/* A canary that is at most this many bytes above us is on our own stack, which is mapped. */
#define SAME_STACK 8192

#define SEVERAL NULL /* in place of a frame: the thread is inside several members' frames */
#define POLL_INTERVAL (200 * MICROSECOND)

/* AddressSanitizer would move a canary off the stack, and object to a look at a dead one. */
#define ON_THE_REAL_STACK __attribute__((noinline, no_sanitize_address))

/* One thread. [running] Only that thread writes here, with release; others load with seq_cst. */
struct runner {
	struct runner *next;
	atomic_bool enlisted;
	const volatile uintptr_t *_Atomic canary; /* of its outermost nu_frame_call() */
	const struct frame *_Atomic frame;        /* that it is in, or SEVERAL */
	shared64 since; /* the value of `waits` when that call began; 0 if it is in none */
};

static const uintptr_t whole_canary[CANARY_WORDS] = {FOUR(FOUR(CANARY)), FOUR(FOUR(CANARY))};
static _Thread_local struct runner self;
static struct runner *runners; /* guarded by nu_fork_lock(), as is the key */
static pthread_key_t exit_key;
static bool has_exit_key;

/*
 * Counts the calls of nu_frame_wait(). Each ignores any nu_frame_call() that begins after it, and
 * so comes to an end.
 */
static shared64 waits = 1;

static void forget_thread(void *runner)
{
	nu_fork_lock();
	for (struct runner **link = &runners; *link; link = &(*link)->next)
		if (*link == runner) {
			*link = self.next;
			break;
		}
	STORE(self.enlisted, false, relaxed);
	nu_fork_unlock();
}

static void forget_other_threads(void)
{
	self.next = NULL;
	runners = LOAD(self.enlisted, relaxed) ? &self : NULL;
}

int nu_frame_enlist_thread(void)
{
	static struct fork_hook hook = {.in_child = forget_other_threads};

	if (LOAD(self.enlisted, relaxed))
		return 0;
	nu_fork_lock();
	nu_fork_add_hook(&hook);
	int error = has_exit_key ? 0 : pthread_key_create(&exit_key, forget_thread);

	has_exit_key = !error;
	if (!error)
		error = pthread_setspecific(exit_key, &self);
	if (!error) {
		self.next = runners;
		runners = &self;
		STORE(self.enlisted, true, relaxed);
	}
	nu_fork_unlock();
	return -error;
}

/* A handler may have run on a coroutine's stack, which the host has freed since. */
static bool is_mapped(const volatile uintptr_t *canary)
{
	DEFER_CANCELLATION();
	uintptr_t start = (uintptr_t)canary, page = start - start % (uintptr_t)getpagesize();
	int saved = errno;
	bool unmapped =
		msync((void *)page, start - page + CANARY_WORDS * sizeof *canary, MS_ASYNC) &&
		errno == ENOMEM;

	errno = saved;
	return !unmapped;
}

static ON_THE_REAL_STACK bool is_intact(const volatile uintptr_t *canary)
{
	uintptr_t here = (uintptr_t)__builtin_frame_address(0);
	int words = 0;

	if ((uintptr_t)canary - here > SAME_STACK && !is_mapped(canary))
		return false;
	RACY_BEGIN();
	while (words < CANARY_WORDS && canary[words] == CANARY)
		words++;
	RACY_END();
	return words == CANARY_WORDS;
}

/* Whether we are on a signal stack and @address is not. The two cannot then be compared. */
static bool is_on_another_stack(uintptr_t address)
{
	stack_t stack;

	return !sigaltstack(NULL, &stack) && stack.ss_flags & SS_ONSTACK &&
	       address - (uintptr_t)stack.ss_sp >= stack.ss_size;
}

/*
 * Whether this thread has left the call whose canary this is. Stacks grow down, so all that a
 * handler calls lies below the canary.
 */
static bool was_left(const volatile uintptr_t *canary)
{
	uintptr_t here = (uintptr_t)__builtin_frame_address(0), there = (uintptr_t)canary;

	return (here > there && !is_on_another_stack(there)) || !is_intact(canary);
}

static void forget_abandoned_call(void)
{
	const volatile uintptr_t *canary = LOAD(self.canary, relaxed);

	if (!canary || !was_left(canary))
		return;
	STORE(self.since, 0, release); /* [running] */
	STORE(self.canary, NULL, release);
}

bool nu_frame_is_inside_any(void)
{
	forget_abandoned_call();
	return LOAD(self.canary, relaxed);
}

/* One thread at a time uses a member, so a call that another thread made must be over. */
bool nu_frame_is_abandoned(const struct frame *frame)
{
	const volatile uintptr_t *canary = LOAD(frame->canary, relaxed);

	return canary && (LOAD(frame->runner, relaxed) != &self || !nu_frame_is_inside_any() ||
	                  was_left(canary));
}

/*
 * It restores every word that it changes but `runner`, so a signal handler's call can come in at
 * any step. A nested call leaves the outermost one's canary and `since` in place.
 */
static ON_THE_REAL_STACK void call_with_canary(struct frame *frame, void (*body)(void *argument),
                                               void *argument)
{
	const volatile uintptr_t *threads_canary = LOAD(self.canary, relaxed);
	const volatile uintptr_t *frames_canary = LOAD(frame->canary, relaxed);
	const struct frame *outer = LOAD(self.frame, relaxed);
	uint64_t since = LOAD(self.since, relaxed);
	uintptr_t canary[CANARY_WORDS];

	memcpy(canary, whole_canary, sizeof canary);
	STORE(self.canary, threads_canary ? threads_canary : canary, release);
	STORE(self.frame, !since || outer == frame ? frame : SEVERAL, release);
	STORE(self.since, since ? since : LOAD(waits, seq_cst), release);
	STORE(frame->runner, &self, relaxed);
	STORE(frame->canary, frames_canary ? frames_canary : canary, release);
	cpu_fence(); /* [running] */

	body(argument);

	STORE(frame->canary, frames_canary, release);
	STORE(self.since, since, release); /* [running] It releases what the handlers did. */
	STORE(self.frame, outer, release);
	STORE(self.canary, threads_canary, release);
}

bool nu_frame_call(struct frame *frame, void (*body)(void *argument), void *argument)
{
	if (unlikely(!LOAD(self.enlisted, relaxed)) && nu_frame_enlist_thread())
		return false;
	/* This comes first, before a new canary can take the place of an abandoned one. */
	if (unlikely(LOAD(self.canary, relaxed)))
		forget_abandoned_call();
	call_with_canary(frame, body, argument);
	return true;
}

/* The list's lock keeps the runner's thread, and so its stack, from going away. */
static bool is_running(struct runner *runner, const struct frame *wanted, uint64_t wait)
{
	uint64_t since = LOAD(runner->since, seq_cst); /* [running] */
	const struct frame *frame = LOAD(runner->frame, seq_cst);
	const volatile uintptr_t *canary = LOAD(runner->canary, seq_cst);

	if (!since || since > wait || (frame != wanted && frame != SEVERAL) || !canary)
		return false;
	if (is_intact(canary))
		return true;
	/* If it has only just returned, this second look acquires what its handlers wrote. */
	(void)LOAD(runner->since, seq_cst);
	return false;
}

static bool anyone_running(const struct frame *frame, uint64_t wait)
{
	nu_fork_lock();
	struct runner *runner = runners;

	while (runner && !is_running(runner, frame, wait))
		runner = runner->next;
	nu_fork_unlock();
	return runner;
}

/* It polls, holding no lock meanwhile: a handler may fork, and one that jumps wakes nobody. */
void nu_frame_wait(const struct frame *frame)
{
	DEFER_CANCELLATION();
	uint64_t wait = FETCH_ADD(waits, 1, seq_cst); /* [running] */

	while (anyone_running(frame, wait))
		nanosleep(&(struct timespec){.tv_nsec = POLL_INTERVAL}, NULL);
}
