/*
 * runner.h: declaring a test of the public interface.
 *
 *	TEST(a_send_wakes_a_sleeper, .on = ANY_LATCH, .with = EVERY_BUS) { ... }
 *
 * A test is named for the promise that it checks. It becomes one case for each combination of
 * latch, sort of bus, way of waiting and row of its table.
 */
#ifndef SUPPORT_API_RUNNER_H
#define SUPPORT_API_RUNNER_H

#include <stddef.h>

#include <nudge.h>

#include "support/units.h"

/* Beside the sorts of bus in fixture.h, a test may ask to be run with each way in ways.h. */
#define EVERY_WAY 8

struct test {
	const char *name;
	const char *file;
	void (*run)(void);
	unsigned on;   /* what a latch must offer; 0 runs it once, on the default latch */
	unsigned with; /* the sorts of bus, and EVERY_WAY */
	struct nudge_bus_options bus; /* the limits of the bus that it starts with */
	const void *table;            /* see EACH() */
	size_t rows, row_size;
};

/* Run the test for each `row` of an array of structs, which begin with their names. */
#define EACH(array) .table = (array), .rows = COUNT(array), .row_size = sizeof((array)[0])
extern size_t row;

void declare_test(struct test test);

#define TEST(promise, ...)                                                                         \
	static void promise(void);                                                                 \
	__attribute__((constructor)) static void declare_##promise(void)                           \
	{                                                                                          \
		declare_test((struct test){#promise, __FILE__, .run = promise, __VA_ARGS__});      \
	}                                                                                          \
	static void promise(void)

#endif
