/*
 * image.c: a bus that was written in this format version must stay readable.
 *
 * Subscriptions are private, so no joiner could read the image's messages. Instead the same
 * members join a new bus, and its memory is then replaced by the image.
 *
 * If this fails, the layout has changed: raise SEGMENT_VERSION if the old one was released, then
 * run `ninja -C build renew-image`. The file lists the rows of the segment that are not all zero.
 */
#include <check.h>
#include <err.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/children.h"
#include "support/expect.h"

#define ROW 32
#define RELOAD NUDGE_REASON(3)
#define NOISE 16 /* enough of the largest messages to use every block of the log */

enum {
	READER,
	LAGGARD,
	DROPPER,
	MEMBERS
};

static const struct {
	const char *name, *channel;
	uint32_t flags, subscription;
} cast[MEMBERS] = {
	[READER] = {"reader", "orders/", 0, NUDGE_PREFIX},
	[LAGGARD] = {"laggard", "slow", 0, 0},
	[DROPPER] = {"dropper", "noise", NUDGE_MEMBER_DROP, 0},
};

static const struct nudge_bus_options options = {
	.size = sizeof options,
	.flags = NUDGE_BUS_NO_EVENTFDS,
	.members = 4,
	.subscriptions = 16,
	.max_payload = 8000,
	.max_batch = 12000,
	.queue_size = 32768,
	.backlog_limit = 20000,
	.backlog_size = 65536,
};

static alignas(64) unsigned char memory[256 * 1024];
static const unsigned char zeros[8000];
static const char *path;
static struct nudge_bus *bus;
static struct nudge_member *members[MEMBERS], *writer;

static void gather(void)
{
	MUST(nudge_bus_place(memory, sizeof memory, &options, &bus));
	for (int i = 0; i < MEMBERS; i++) {
		struct nudge_member_options as = {
			.size = sizeof as, .name = cast[i].name, .flags = cast[i].flags};

		MUST(nudge_join(bus, &as, &members[i]));
		MUST(nudge_subscribe(members[i], cast[i].channel, cast[i].subscription, NULL));
	}
}

/*
 * The image's members have the tickets 0, 1 and 2, and this process holds only the first. So a
 * child takes each of the others, in its own copy of the memory, and lives until this process ends.
 */
static void hold_ticket(int ticket)
{
	int held[2], until[2];
	char byte;

	ck_assert_int_eq(pipe(held) | pipe(until), 0);
	if (fork_child() == 0) {
		struct nudge_member *me = NULL;

		while (ticket--) {
			nudge_leave(me);
			MUST(nudge_join(bus, NULL, &me));
		}
		close(until[1]);
		_exit(write(held[1], "", 1) != 1 || read(until[0], &byte, 1) != 0);
	}
	close(held[1]);
	ck_assert_int_eq(read(held[0], &byte, 1), 1);
}

static void disperse(void)
{
	nudge_leave(writer);
	for (int i = 0; i < MEMBERS; i++)
		nudge_leave(members[i]);
	nudge_bus_close(bus);
}

/* Leaves a message in a backlog, a gap, a batch and a published gap in the log, and a barrier. */
static void tell_the_story(void)
{
	struct nudge_member *author;
	struct nudge_batch *batch;
	struct nudge_message message;
	uint64_t barrier;

	MUST(nudge_join(bus, NULL, &author));
	MUST(nudge_publish(author, "slow", "read", 4));
	while (MUST(nudge_receive(members[LAGGARD], &message)))
		;
	MUST(nudge_barrier_start(author, 0, &barrier));
	nudge_take(members[READER]);
	MUST(nudge_barrier_ack(members[READER], barrier));

	MUST(nudge_publish_wait(author, "slow", "kept", 4, 7, 0));
	for (int i = 0; i < NOISE; i++)
		MUST(nudge_publish(author, "noise", zeros, sizeof zeros));
	MUST(nudge_batch_create(bus, 0, &batch));
	MUST(nudge_batch_add(batch, "orders/new", "tea", 3, 8));
	MUST(nudge_batch_add(batch, "orders/paid", "two coins", 9, 9));
	MUST(nudge_publish_batch(author, batch, 0));
	MUST(nudge_publish_gap(author, "orders/", NUDGE_PREFIX, 0));
	MUST(nudge_barrier_start(author, RELOAD, &barrier));
	nudge_batch_destroy(batch);
	nudge_leave(author);
}

static void save(void)
{
	FILE *file = fopen(path, "w");
	size_t size;

	if (!file)
		err(1, "%s", path);
	MUST(nudge_bus_size(&options, &size));
	fprintf(file, "%zu bytes\n", size);
	for (size_t row = 0; row < size; row += ROW) {
		if (memcmp(memory + row, zeros, ROW) == 0)
			continue;
		fprintf(file, "%05zx", row);
		for (int i = 0; i < ROW; i++)
			fprintf(file, i % 8 ? "%02x" : " %02x", memory[row + i]);
		fputc('\n', file);
	}
	if (fclose(file))
		err(1, "%s", path);
}

static size_t load(void)
{
	FILE *file = fopen(path, "r");
	size_t size, row;

	ck_assert_ptr_nonnull(file);
	ck_assert_int_eq(fscanf(file, "%zu bytes", &size), 1);
	memset(memory, 0, sizeof memory);
	while (fscanf(file, "%zx", &row) == 1) {
		ck_assert_uint_le(row, sizeof memory - ROW);
		for (int i = 0; i < ROW; i++)
			ck_assert_int_eq(fscanf(file, "%2hhx", &memory[row + i]), 1);
	}
	fclose(file);
	return size;
}

static struct nudge_message expect(int member, const char *channel, const char *text, uint64_t tag)
{
	struct nudge_message message;

	ck_assert_int_eq(nudge_receive(members[member], &message), 1);
	ck_assert_str_eq(message.channel, channel);
	ck_assert_uint_eq(message.size, strlen(text));
	ck_assert_mem_eq(message.data, text, strlen(text));
	ck_assert_uint_eq(message.tag, tag);
	return message;
}

START_TEST(a_stranger_sees_its_limits_and_members)
{
	struct nudge_bus_options limits = {.size = sizeof limits};
	struct nudge_stats stats = {.size = sizeof stats};
	nudge_id ids[MEMBERS];
	size_t size = load(), today;

	MUST(nudge_bus_size(&options, &today));
	ck_assert_uint_eq(today, size);
	MUST(nudge_bus_attach(memory, size, NULL, &bus));
	MUST(nudge_bus_limits(bus, &limits));
	ck_assert_mem_eq(&limits, &options, offsetof(struct nudge_bus_options, group));

	MUST(nudge_stats_read(bus, &stats));
	ck_assert_uint_eq(stats.position, NOISE + 4);
	ck_assert_uint_ge(stats.avoided_wakeups, NOISE);
	ck_assert_uint_gt(stats.backlog_used, 0);
	ck_assert_int_eq(nudge_members(bus, ids, MEMBERS), MEMBERS);
	for (int i = 0; i < MEMBERS; i++) {
		struct nudge_member_info info = {.size = sizeof info};

		MUST(nudge_describe(bus, ids[i], &info));
		ck_assert_str_eq(info.name, cast[i].name);
		ck_assert_uint_eq(info.flags, cast[i].flags);
		ck_assert_uint_eq(info.latch, NUDGE_LATCH_FUTEX);
		ck_assert_uint_gt(info.lag, 0);
		ck_assert_uint_eq(info.behind, 0);
	}
}
END_TEST

START_TEST(its_members_get_what_they_were_owed)
{
	gather();
	load();
	ck_assert_uint_eq(nudge_take(members[READER]), RELOAD | NUDGE_BARRIER | NUDGE_CHANNEL);
	ck_assert_uint_eq(nudge_barrier_due(members[READER]), 2);
	ck_assert_uint_eq(expect(READER, "orders/new", "tea", 8).position, NOISE + 2);
	ck_assert_uint_eq(expect(READER, "orders/paid", "two coins", 9).flags, NUDGE_LAST);
	ck_assert(expect(READER, "orders/", "", 0).flags & NUDGE_GAP);
	ck_assert_uint_eq(expect(LAGGARD, "slow", "kept", 7).position, 1);
	ck_assert(expect(DROPPER, "", "", 0).flags & NUDGE_GAP);
}
END_TEST

START_TEST(a_newcomer_finds_its_subscribers_and_who_is_late)
{
	gather();
	hold_ticket(LAGGARD);
	hold_ticket(DROPPER);
	load();
	MUST(nudge_join(bus, NULL, &writer));
	ck_assert_int_eq(nudge_barrier_test(writer, 1, NULL, 0), MEMBERS - 1);
	MUST(nudge_publish(writer, "slow", "more", 4));
	expect(LAGGARD, "slow", "kept", 7);
	ck_assert_uint_eq(expect(LAGGARD, "slow", "more", 0).sender, nudge_self(writer));
}
END_TEST

static int run_tests(void)
{
	Suite *suite = suite_create("image");
	TCase *tests = tcase_create("a checked-in bus");
	SRunner *runner = srunner_create(suite);

	tcase_set_timeout(tests, 60);
	tcase_add_checked_fixture(tests, NULL, disperse);
	tcase_add_test(tests, a_stranger_sees_its_limits_and_members);
	tcase_add_test(tests, its_members_get_what_they_were_owed);
	tcase_add_test(tests, a_newcomer_finds_its_subscribers_and_who_is_late);
	suite_add_tcase(suite, tests);
	srunner_run_all(runner, CK_ENV);
	int failed = srunner_ntests_failed(runner);

	srunner_free(runner);
	return failed != 0;
}

int main(int argc, char **argv)
{
	if (argc < 2)
		errx(2, "usage: image FILE [--renew]");
	path = argv[1];
	if (argc == 2)
		return run_tests();
	gather();
	tell_the_story();
	save();
	disperse();
	return 0;
}
