/* arguments.c: names and texts, the rules for structs, and the refusal of bad arguments. */
#include "support/api.h"

#define INVALID(call) EXPECT_EQ(call, -EINVAL)
#define UNKNOWN_FLAG 0x40000000u

TEST(the_version_has_three_numbers)
{
	int length = 0;

	EXPECT_EQ(sscanf(nudge_version(), "%*u.%*u.%*u%n", &length), 0);
	EXPECT(length > 0 && nudge_version()[length] == '\0');
}

TEST(each_documented_error_has_a_text_of_its_own)
{
	static const int errors[] = {
		EINVAL,  EBADMSG,  ENOMEM, EMFILE,       ENOSPC,          EACCES, ENOTDIR,
		EPROTO,  ERANGE,   ENOENT, ENOTSUP,      EEXIST,          EUSERS, EBUSY,
		ESRCH,   EPERM,    EXDEV,  EBADF,        EAGAIN,          E2BIG,  ETIMEDOUT,
		EDEADLK, EMSGSIZE, EINTR,  ENAMETOOLONG, EPROTONOSUPPORT,
	};

	for (size_t i = 0; i < COUNT(errors); i++) {
		EXPECT(*nudge_strerror(-errors[i]));
		for (size_t j = 0; j < i; j++)
			EXPECT(strcmp(nudge_strerror(-errors[i]), nudge_strerror(-errors[j])) != 0);
	}
	EXPECT(strstr(nudge_strerror(-EPROTONOSUPPORT), "version"));
}

TEST(the_errors_of_misuse_are_explained)
{
	EXPECT(strstr(nudge_strerror(-ECHILD), "child"));
	EXPECT(strstr(nudge_strerror(-EIDRM), "slot"));
	EXPECT(strstr(nudge_strerror(-EBADF), "closed"));
}

TEST(any_number_has_an_error_text)
{
	static const int numbers[] = {0, 1, -99999, INT32_MIN, INT32_MAX};

	for (size_t i = 0; i < COUNT(numbers); i++)
		EXPECT(*nudge_strerror(numbers[i]));
}

TEST(latches_are_found_by_name_in_any_case)
{
	static const char *const names[] = {"auto",   "futex",       "eventfd",  "fifo",
	                                    "signal", "host-signal", "signalfd", "kqueue"};

	for (int kind = 0; kind < (int)COUNT(names); kind++) {
		EXPECT_TEXT(nudge_latch_name(kind), names[kind]);
		EXPECT_EQ(nudge_latch_by_name(names[kind]), kind);
	}
	EXPECT(!nudge_latch_name(COUNT(names)) && !nudge_latch_name(-1));
	EXPECT_EQ(nudge_latch_by_name("Host-SIGNAL"), NUDGE_LATCH_HOST_SIGNAL);
	INVALID(nudge_latch_by_name("sig"));
	INVALID(nudge_latch_by_name(""));
	INVALID(nudge_latch_by_name(NULL));
}

TEST(null_is_harmless_where_the_header_says_so)
{
	nudge_bus_close(NULL);
	nudge_leave(NULL);
	nudge_waitset_destroy(NULL);
	nudge_batch_destroy(NULL);
	EXPECT_EQ(nudge_take(NULL), 0);
	EXPECT_EQ(nudge_members(bus, NULL, 0), 0);
}

TEST(options_of_a_later_release_pass_only_if_the_new_fields_are_zero)
{
	struct {
		struct nudge_bus_options known;
		uint64_t added;
	} for_bus = {.known.size = sizeof for_bus};
	struct {
		struct nudge_member_options known;
		uint64_t added;
	} for_member = {.known.size = sizeof for_member};
	struct nudge_member *me;
	size_t size;

	OK(nudge_bus_size(&for_bus.known, &size));
	join_as(&for_member.known);
	for_bus.added = for_member.added = 1;
	INVALID(nudge_bus_size(&for_bus.known, &size));
	INVALID(nudge_join(bus, &for_member.known, &me));
}

TEST(results_for_a_later_release_have_the_new_fields_zeroed)
{
	struct {
		struct nudge_stats known;
		uint64_t added;
	} result = {.known.size = sizeof result, .added = 7};

	join();
	OK(nudge_stats_read(bus, &result.known));
	EXPECT_EQ(result.known.members, 1);
	EXPECT_EQ(result.added, 0);
}

TEST(a_struct_without_its_size_is_refused)
{
	struct nudge_member *me = join();
	struct nudge_bus *other;

	INVALID(nudge_bus_create(&(struct nudge_bus_options){.members = 4}, &other));
	INVALID(nudge_join(bus, &(struct nudge_member_options){.name = "x"}, &me));
	INVALID(nudge_bus_limits(bus, &(struct nudge_bus_options){0}));
	INVALID(nudge_stats_read(bus, &(struct nudge_stats){0}));
	INVALID(nudge_describe(bus, nudge_self(me), &(struct nudge_member_info){0}));
}

TEST(unknown_flags_are_refused)
{
	struct nudge_member *me = listening(join(), "a"), *another;
	struct nudge_waitset *set = new_waitset(me);
	struct nudge_batch *batch;
	struct nudge_bus *other;
	int ends[2];

	OK(pipe(ends));
	OK(nudge_waitset_add(set, ends[1], 0, NULL));
	INVALID(nudge_bus_create(BUS_OPTIONS(.flags = UNKNOWN_FLAG), &other));
	INVALID(nudge_bus_open("new", BUS_OPTIONS(.flags = UNKNOWN_FLAG), &other));
	INVALID(nudge_join(bus, MEMBER_OPTIONS(.flags = UNKNOWN_FLAG), &another));
	INVALID(nudge_join(bus, MEMBER_OPTIONS(.reserved = 1), &another));
	INVALID(nudge_subscribe(me, "a", UNKNOWN_FLAG, NULL));
	INVALID(nudge_unsubscribe(me, "a", UNKNOWN_FLAG));
	INVALID(nudge_publish_gap(me, "a", UNKNOWN_FLAG, 0));
	INVALID(nudge_batch_create(bus, UNKNOWN_FLAG, &batch));
	INVALID(nudge_waitset_add(set, ends[0], UNKNOWN_FLAG, NULL));
	INVALID(nudge_waitset_change(set, ends[1], UNKNOWN_FLAG, NULL));
	EXPECT_EQ(count_files("."), 0);
	EXPECT_EQ(nudge_members(bus, NULL, 0), 1);
	EXPECT_NO_MESSAGE(me);
}

TEST(a_latch_or_signal_that_does_not_exist_is_refused)
{
	static const uint32_t signals[] = {SIGKILL, SIGSTOP, 1000, UINT32_MAX};
	struct nudge_member *me;

	INVALID(nudge_join(bus, MEMBER_OPTIONS(.latch = NUDGE_LATCH_KQUEUE + 1), &me));
	for (size_t i = 0; i < COUNT(signals); i++)
		INVALID(nudge_join(
			bus, MEMBER_OPTIONS(.latch = NUDGE_LATCH_SIGNAL, .signal = signals[i]),
			&me));
	EXPECT_EQ(nudge_members(bus, NULL, 0), 0);
}

TEST(only_the_applications_reasons_can_be_sent)
{
	struct nudge_member *me = join(), *other = join();
	uint64_t barrier;

	for (int bit = 56; bit < 64; bit++) {
		INVALID(nudge_send(bus, nudge_self(other), RELOAD | NUDGE_REASON(bit)));
		INVALID(nudge_broadcast(bus, RELOAD | NUDGE_REASON(bit)));
		INVALID(nudge_barrier_start(me, RELOAD | NUDGE_REASON(bit), &barrier));
	}
	INVALID(nudge_send(bus, nudge_self(other), 0));
	INVALID(nudge_broadcast(bus, 0));
	EXPECT_EQ(nudge_pending(other), 0);
}

TEST(a_missing_name_or_payload_is_refused)
{
	struct nudge_member *me = listening(join(), "a");
	struct nudge_batch *batch = new_batch(0);
	struct nudge_bus *other;
	nudge_id id;

	INVALID(nudge_bus_open(NULL, NULL, &other));
	INVALID(nudge_bus_remove(NULL));
	INVALID(nudge_find(bus, NULL, &id));
	INVALID(nudge_subscribe(me, NULL, 0, NULL));
	INVALID(nudge_unsubscribe(me, NULL, 0));
	INVALID(nudge_publish(me, NULL, "x", 1));
	INVALID(nudge_publish(me, "a", NULL, 1));
	INVALID(nudge_publish_gap(me, NULL, 0, 0));
	INVALID(nudge_batch_add(batch, NULL, "x", 1, 0));
	INVALID(nudge_batch_add(batch, "a", NULL, 1, 0));
	INVALID(nudge_subscribe(me, "", 0, NULL));
	INVALID(nudge_publish(me, "", "x", 1));
	INVALID(nudge_reap(bus, -1));
	EXPECT_EQ(nudge_batch_mark(batch), 0);
	EXPECT_NO_MESSAGE(me);
}
