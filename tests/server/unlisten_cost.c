/*
 * unlisten_cost.c: with a large backlog, ending subscriptions one commit at a time is linear. The
 * compiler instruments the hub, the backlog and the table, so work is a count of function calls.
 */
#include <stdio.h>
#include <stdlib.h>

#include "../../examples/basic/must.h"
#include "hub.h"

enum {
	FEW = 200,
	MANY = 10 * FEW,
	OWED = 5 /* notifications on each channel */
};

static uint64_t calls;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the compiler's names */
__attribute__((no_instrument_function)) void __cyg_profile_func_enter(void *callee, void *caller);
__attribute__((no_instrument_function)) void __cyg_profile_func_exit(void *callee, void *caller);

void __cyg_profile_func_enter(void *callee, void *caller)
{
	(void)callee, (void)caller;
	calls++;
}

void __cyg_profile_func_exit(void *callee, void *caller)
{
	(void)callee, (void)caller;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void apply(struct listener *listener, bool listen, int channel)
{
	struct listen_action action = {.listen = listen};

	snprintf(action.channel, sizeof action.channel, "%d", channel);
	listener_apply(listener, &action, 1);
}

static uint64_t cost_of_unlistening(struct hub *hub, int channels)
{
	struct listener listener;
	struct buffer out = {0};
	char name[32];

	listener_init(&listener, hub, &out);
	listener_set_database(&listener, "d");
	listener.holding = true;
	for (int i = 0; i < channels; i++)
		apply(&listener, true, i);
	for (int i = 0; i < OWED * channels; i++) {
		snprintf(name, sizeof name, "d/%d", i % channels);
		must(nudge_publish(hub->me, name, "", 0));
		must(hub_catch_up(hub));
	}

	size_t owed = listener.backlog.bytes;
	uint64_t before = calls;

	for (int i = 0; i < channels; i++)
		apply(&listener, false, i);

	uint64_t cost = calls - before;

	printf("%d channels, %zu bytes owed: %llu calls\n", channels, owed,
	       (unsigned long long)cost);
	if (owed < (size_t)channels * OWED || listener.backlog.bytes > 0)
		exit(EXIT_FAILURE);
	listener_free(&listener);
	return cost;
}

int main(void)
{
	struct nudge_bus *bus;
	struct nudge_member *me;
	struct hub hub;

	must(nudge_bus_create(NULL, &bus));
	must(nudge_join(bus, NULL, &me));
	hub_init(&hub, bus, me, (size_t)32 * MIB);

	uint64_t few = cost_of_unlistening(&hub, FEW), many = cost_of_unlistening(&hub, MANY);

	hub_free(&hub);
	nudge_leave(me);
	nudge_bus_close(bus);
	/* Ten times the size would be a hundred times the work, if it were quadratic. */
	return few > 0 && many < 15 * few ? EXIT_SUCCESS : EXIT_FAILURE;
}
