/* SPDX-License-Identifier: MIT */
/* test_bus.h: the one bus that a run of chaos, threads or a trial uses. */
#ifndef TEST_BUS_H
#define TEST_BUS_H

#include <stdbool.h>

#include <nudge.h>

extern struct nudge_bus *bus;

/* Where a named bus goes: in a new directory of its own, between these two calls. */
extern char bus_path[];
void make_bus_directory(void);
void remove_bus_directory(void);
bool bus_directory_is_empty(void);

struct nudge_stats bus_stats(void);

/* Fail if a slot or a block is still taken. */
void expect_bus_empty(void);

#endif
