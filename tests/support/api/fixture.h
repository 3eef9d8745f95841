/* fixture.h: the bus that each test starts with, and the members, sets and batches made on it. */
#ifndef SUPPORT_API_FIXTURE_H
#define SUPPORT_API_FIXTURE_H

#include <stdbool.h>

#include <nudge.h>

#include "support/units.h"

#define RELOAD NUDGE_REASON(0)
#define CANCEL NUDGE_REASON(7)
#define QUIT NUDGE_REASON(55)

/* In a segment, after its magic number. */
#define VERSION_OFFSET 8
#define LIMITS_OFFSET 12

#define BUS_OPTIONS(...)                                                                           \
	(&(struct nudge_bus_options){.size = sizeof(struct nudge_bus_options), __VA_ARGS__})
#define MEMBER_OPTIONS(...)                                                                        \
	(&(struct nudge_member_options){.size = sizeof(struct nudge_member_options), __VA_ARGS__})

/* A bus that fills quickly. Its queue holds 256 batches. */
#define SMALL_BUS .bus.members = 8, .bus.queue_size = 32 * KIB, .bus.backlog_limit = 32 * KIB

/* == The bus == */

/* The sorts of bus. */
enum {
	ANONYMOUS = 1,
	NAMED = 2, /* at the path "bus" */
	PLACED = 4,
	EVERY_BUS = ANONYMOUS | NAMED | PLACED
};

extern struct nudge_bus *bus;

/* Of the bus under test. With 0 it is anonymous, unless the latch needs a name. */
extern unsigned bus_sort;

/* Can the latch under test be used on a bus of this @sort? */
bool latch_fits(unsigned sort);

/* Make `bus`, of the sort under test and fit for the latch. Returns the library's result. */
int make_bus(const struct nudge_bus_options *limits);

/* Free `bus` and all that was made on it. The runner does so after each test. */
void fixture_close(void);

/* Likewise, and then use @other, which may be NULL; or the named bus at @path. */
void replace_bus(struct nudge_bus *other);
void open_bus(const char *path, const struct nudge_bus_options *options);

/* Replace `bus` with one that is placed in new shared memory. Returns that, and its @size. */
void *place_bus(const struct nudge_bus_options *options, size_t *size);

/* Close `bus` and delete its files, so that the next make_bus() creates one even if it is named. */
void remove_bus(void);

struct nudge_stats stats(void);
struct nudge_member_info info(nudge_id member);

/* == Members == */

/*
 * The fixture frees what these return, unless the test does so first with leave(). Their reminders
 * are put off: see reminders.h.
 */
struct nudge_member *join_as(const struct nudge_member_options *options);
struct nudge_member *join(void);         /* on the default latch, and tellable */
struct nudge_member *join_latched(void); /* the same on the latch under test: one to a process */
struct nudge_waitset *new_waitset(struct nudge_member *me);
struct nudge_batch *new_batch(uint32_t flags);
void leave(struct nudge_member *me);

/* Subscribe @me to @channel. Returns @me. */
struct nudge_member *listening(struct nudge_member *me, const char *channel);

uint64_t await_reasons(struct nudge_member *me);

/*
 * As nudge_fd(), which must succeed, with spinning put off. Skips the test where the fd is not
 * readable in time.
 */
int pollable_fd(struct nudge_member *me);

/* A handler that fails the test. */
nudge_handler never_called;

#endif
