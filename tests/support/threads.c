/* threads.c: starting and joining threads. */
#include "threads.h"

#include <stdbool.h>
#if UNDER_ASAN
#include <sanitizer/asan_interface.h>
#endif

#include "expect.h"
#include "units.h"

/* AddressSanitizer does not see a cancellation unwind, and would keep the dead frames' marks. */
static void forget_unwound_frames(void *top)
{
#if UNDER_ASAN
	__asan_unpoison_memory_region((char *)top - 64 * KIB, 64 * KIB);
#endif
	(void)top;
}

static void *run_thread(void *function)
{
	pthread_cleanup_push(forget_unwound_frames, __builtin_frame_address(0));
	((void (*)(void))function)();
	pthread_cleanup_pop(false);
	return NULL;
}

pthread_t start_thread_with(void *(*run)(void *), void *argument)
{
	pthread_t thread;

	OK(pthread_create(&thread, NULL, run, argument));
	return thread;
}

pthread_t start_thread(void (*run)(void))
{
	return start_thread_with(run_thread, (void *)run);
}

void *result_of(pthread_t thread)
{
	void *result;

	OK(pthread_join(thread, &result));
	return result;
}
