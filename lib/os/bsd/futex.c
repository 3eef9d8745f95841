/* futex.c: futex.h for macOS and the BSDs, which have none that we use. */
#include "os/futex.h"

#include <errno.h>

int nu_futex_wait(shared32 *word, uint32_t expected, int64_t deadline)
{
	(void)word, (void)expected, (void)deadline;
	return -ENOTSUP;
}

int nu_futex_wake(shared32 *word)
{
	(void)word;
	return -ENOTSUP;
}
