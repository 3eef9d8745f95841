/*
 * every_call.h: each call that takes a member or its wait set, for the tests of members that must
 * be refused. The arguments are all valid, so a call fails only for the reason under test.
 */
#ifndef SUPPORT_API_EVERY_CALL_H
#define SUPPORT_API_EVERY_CALL_H

#include <stdbool.h>

#include <nudge.h>

struct call {
	const char *name;
	int (*make)(void);
	bool on_set;
};

#define CALL_COUNT 29

extern const struct call every_call[CALL_COUNT];

/*
 * Make @me the member that the calls act on. It listens to "a", has a handler for RELOAD that
 * must never run, and has a wait set if its latch allows. Returns @me.
 */
struct nudge_member *equipped(struct nudge_member *me);

/* Have that member publish a batch of "first" and "second" on "a", and read only the first. */
void read_half_a_batch(void);

void expect_call_refused(const struct call *call, int error);
void expect_every_call_refused(int error);

#endif
