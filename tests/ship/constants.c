/* constants.c: values that users' programs have compiled in, and that abidiff cannot see. */
#include <nudge.h>
#include <stdio.h>

static int changed;

#define EXPECT(name, released) expect(#name, name, released)

static void expect(const char *name, uint64_t value, uint64_t released)
{
	if (value != released)
		changed = printf("%s is not what it was released as\n", name);
}

int main(void)
{
	EXPECT(NUDGE_FOREVER, INT64_MAX);
	EXPECT(NUDGE_MAX_CHANNEL, 255);
	EXPECT(NUDGE_MAX_NAME, 63);
	EXPECT(NUDGE_BUS_NO_EVENTFDS, 0x01);
	EXPECT(NUDGE_BUS_PIPES, 0x02);
	EXPECT(NUDGE_BUS_EXISTING, 0x04);
	EXPECT(NUDGE_BUS_EXCLUSIVE, 0x08);
	EXPECT(NUDGE_BUS_GROUP, 0x10);
	EXPECT(NUDGE_MEMBER_DROP, 0x1);
	EXPECT(NUDGE_MEMBER_NO_SPIN, 0x2);
	EXPECT(NUDGE_MEMBER_NO_BARRIER, 0x4);
	EXPECT(NUDGE_APP_REASONS, 0x00ffffffffffffff);
	EXPECT(NUDGE_CHANNEL, UINT64_C(1) << 63);
	EXPECT(NUDGE_BARRIER, UINT64_C(1) << 62);
	EXPECT(NUDGE_ACKED, UINT64_C(1) << 61);
	EXPECT(NUDGE_ROOM, UINT64_C(1) << 60);
	EXPECT(NUDGE_READABLE, 0x1);
	EXPECT(NUDGE_WRITABLE, 0x2);
	EXPECT(NUDGE_HANGUP, 0x4);
	EXPECT(NUDGE_GONE, 0x8);
	EXPECT(NUDGE_PREFIX, 0x1);
	EXPECT(NUDGE_GAP, 0x2);
	EXPECT(NUDGE_LAST, 0x4);
	EXPECT(NUDGE_BATCH_FOLD, 0x1);
	EXPECT(NUDGE_LATCH_AUTO, 0);
	EXPECT(NUDGE_LATCH_FUTEX, 1);
	EXPECT(NUDGE_LATCH_EVENTFD, 2);
	EXPECT(NUDGE_LATCH_FIFO, 3);
	EXPECT(NUDGE_LATCH_SIGNAL, 4);
	EXPECT(NUDGE_LATCH_HOST_SIGNAL, 5);
	EXPECT(NUDGE_LATCH_SIGNALFD, 6);
	EXPECT(NUDGE_LATCH_KQUEUE, 7);
	return changed != 0;
}
