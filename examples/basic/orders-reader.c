/* orders-reader.c: prints the orders that orders-writer publishes on a named bus. */
#include <stdio.h>

#include "must.h"
#include "orders.h"

int main(int argc, char **argv)
{
	struct nudge_member_options options = {.size = sizeof options, .name = READER};
	struct nudge_bus *bus;
	struct nudge_member *me;
	struct nudge_message order;
	uint64_t reasons = ARE_YOU_READY;

	if (argc != 2)
		errx(2, "usage: orders-reader DIRECTORY");
	must(nudge_bus_open(argv[1], NULL, &bus));
	must(nudge_join(bus, &options, &me));
	must(nudge_subscribe(me, "orders/", NUDGE_PREFIX, NULL));
	warnx("waiting for orders");

	while (!(reasons & THAT_IS_ALL)) {
		if (reasons & ARE_YOU_READY)
			must(nudge_publish(me, READY, NULL, 0));
		must(nudge_wait(me, NUDGE_FOREVER, &reasons));
		while (must(nudge_receive(me, &order)))
			printf("%s: %s\n", order.channel, (const char *)order.data);
	}

	nudge_leave(me);
	nudge_bus_close(bus);
	return 0;
}
