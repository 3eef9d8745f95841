/* clock.c: the monotonic clock. */
#include "clock.h"

#include <errno.h>
#include <time.h>

#include "expect.h"

int64_t now(void)
{
	struct timespec time;

	OK(clock_gettime(CLOCK_MONOTONIC, &time));
	return time.tv_sec * SECOND + time.tv_nsec;
}

void let_time_pass(int64_t duration)
{
	struct timespec left = {duration / SECOND, duration % SECOND};

	while (nanosleep(&left, &left) != 0)
		EXPECT_EQ(errno, EINTR);
}
