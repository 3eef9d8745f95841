/* latches.h: the latches on which tests run, and what each can do. */
#ifndef SUPPORT_API_LATCHES_H
#define SUPPORT_API_LATCHES_H

#include <stdbool.h>

#include <nudge.h>

/* What a latch offers. A test runs once on each latch that has all that it names. */
enum {
	ANY_LATCH = 1,
	WITH_FD = 2,
	WITH_SET = 4,
	WITH_SIGNAL = 8,
	WITH_NO_SIGNAL = 16
};

struct latch {
	const char *name;
	enum nudge_latch kind;
	unsigned offers;
	uint32_t bus_flags; /* that the bus must be made with */
	bool named;         /* the bus must have a path */
	int signal;
};

extern const struct latch latches[]; /* ends with a NULL name */
extern const struct latch *latch;    /* the one under test; NULL for a test that names none */

/* Of the latch under test: is it heard in a signal handler? Can it have a wait set? */
bool has_handler(void);
bool has_waitset(void);

#endif
