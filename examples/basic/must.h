/* must.h: the small examples give up at the first error, and say which call it was. */
#ifndef MUST_H
#define MUST_H

#include <err.h>
#include <nudge.h>

#define must(call) must_succeed(call, #call)

static inline int must_succeed(int result, const char *call)
{
	if (result < 0)
		errx(1, "%s: %s", call, nudge_strerror(result));
	return result;
}

#endif
