/* threads.h: threads that may be cancelled, or may end without returning. */
#ifndef SUPPORT_THREADS_H
#define SUPPORT_THREADS_H

#include <pthread.h>

pthread_t start_thread(void (*run)(void));

/* For a thread that takes an argument or gives a result, and is never cancelled. */
pthread_t start_thread_with(void *(*run)(void *), void *argument);

/* Wait until @thread has ended. Returns its result, or PTHREAD_CANCELED. */
void *result_of(pthread_t thread);

#endif
