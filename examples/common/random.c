/* random.c: getentropy(), which keeps no state that a fork could copy. */
#include "common/random.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "common/log.h"

void random_fill(void *bytes, size_t size)
{
	if (getentropy(bytes, size) < 0)
		die(EXIT_FAILURE, "cannot get a random number: %s", strerror(errno));
}

uint64_t random_number(void)
{
	uint64_t number;

	random_fill(&number, sizeof number);
	return number;
}
