/* orders-writer.c: publishes its arguments to orders-reader, as one batch: all or none. */
#include <string.h>

#include "must.h"
#include "orders.h"

static nudge_id await_reader(struct nudge_bus *bus, struct nudge_member *me)
{
	struct nudge_message ready;
	uint64_t reasons;
	nudge_id reader;

	must(nudge_subscribe(me, READY, 0, NULL));
	if (nudge_find(bus, READER, &reader) == 0)
		must(nudge_send(bus, reader, ARE_YOU_READY));
	else
		warnx("waiting for the reader");
	while (!must(nudge_receive(me, &ready)))
		must(nudge_wait(me, NUDGE_FOREVER, &reasons));
	return ready.sender;
}

int main(int argc, char **argv)
{
	struct nudge_bus *bus;
	struct nudge_member *me;
	struct nudge_batch *batch;
	nudge_id reader;

	if (argc < 3)
		errx(2, "usage: orders-writer DIRECTORY ORDER...");
	must(nudge_bus_open(argv[1], NULL, &bus));
	must(nudge_join(bus, NULL, &me));
	must(nudge_batch_create(bus, 0, &batch));
	for (int i = 2; i < argc; i++)
		must(nudge_batch_add(batch, "orders/new", argv[i], strlen(argv[i]), 0));

	reader = await_reader(bus, me);
	must(nudge_publish_batch(me, batch, NUDGE_FOREVER));
	must(nudge_send(bus, reader, THAT_IS_ALL));

	nudge_batch_destroy(batch);
	nudge_leave(me);
	nudge_bus_close(bus);
	return 0;
}
