/*
 * wrapping_size.c: a damaged message whose size, with its heading, wraps round in 32 bits to just
 * what its record says. The reader's short way must not hand it out as one of 4 GiB.
 */
#include "bus/bus.h"
#include "bus/record.h"
#include "support/expect.h"

int main(void)
{
	struct nudge_bus *bus;
	struct nudge_member *me;
	struct nudge_message received;

	OK(nudge_bus_create(NULL, &bus));
	OK(nudge_join(bus, NULL, &me));
	OK(nudge_subscribe(me, "a", 0, NULL));
	OK(nudge_publish(me, "a", "first", 5));
	OK(nudge_publish(me, "a", "second", 6));
	OK(nudge_publish(me, "a", "third", 5));

	/* A publisher starts with block 1, and each of these records takes one line. */
	struct record *second = (void *)(bus->small.data + BLOCK_SIZE + LINE);
	struct message *message = (void *)(second + 1);

	EXPECT_TEXT((char *)message + record_payload_offset(1), "second");
	message->size = UINT32_MAX - 7;
	second->size = sizeof *second + record_payload_offset(1);

	EXPECT_EQ(nudge_receive(me, &received), 1);
	EXPECT_TEXT((const char *)received.data, "first");
	EXPECT_EQ(nudge_receive(me, &received), 1);
	EXPECT_EQ(received.size, 5);
	EXPECT_TEXT((const char *)received.data, "third");
	nudge_leave(me);
	nudge_bus_close(bus);
	return 0;
}
