/*
 * catch_up.c: hub_catch_up() hands out all that was published before it, even when a pending
 * reason makes nudge_receive() return 0 early. No client can time that, so this drives a hub.
 */
#include <stdio.h>
#include <stdlib.h>

#include "../../examples/basic/must.h"
#include "hub.h"

enum {
	BEFORE = 1500,         /* more than one turn takes */
	AFTER = 2000,          /* more than the library lets in before its early 0 */
	NOTIFICATION_SIZE = 12 /* on the wire, with a one-letter channel and no payload */
};

static void publish(struct nudge_member *publisher, int count)
{
	while (count-- > 0)
		must(nudge_publish(publisher, "d/c", "", 0));
}

int main(void)
{
	struct nudge_bus *bus;
	struct nudge_member *me, *publisher;
	struct hub hub;
	struct listener listener;
	struct buffer out = {0};
	uint64_t reasons;

	must(nudge_bus_create(NULL, &bus));
	must(nudge_join(bus, NULL, &me));
	must(nudge_join(bus, NULL, &publisher));
	hub_init(&hub, bus, me, MIB);
	listener_init(&listener, &hub, &out);
	listener_set_database(&listener, "d");
	listener_apply(&listener, &(struct listen_action){.listen = true, .channel = "c"}, 1);

	publish(publisher, BEFORE);
	must(nudge_wait(me, 0, &reasons));
	must(nudge_send(bus, nudge_self(me), NUDGE_REASON(0)));
	must(hub_receive(&hub));
	publish(publisher, AFTER);
	must(hub_catch_up(&hub));

	size_t heard = out.size / NOTIFICATION_SIZE;

	printf("%zu of %d notifications\n", heard, BEFORE + AFTER);
	listener_free(&listener);
	buffer_free(&out);
	hub_free(&hub);
	nudge_leave(publisher);
	nudge_leave(me);
	nudge_bus_close(bus);
	return heard == BEFORE + AFTER ? EXIT_SUCCESS : EXIT_FAILURE;
}
