/* checks.c: the benchmark's percentiles are right, and its checks of a delivery can fail. */
#include <check.h>
#include <math.h>
#include <stdlib.h>

#include "harness/histogram.h"
#include "transport/message.h"

#define WORDS 16

struct plan plan = {.senders = 2, .channels = 3, .size = WORDS * sizeof(uint64_t)};
static struct histogram histogram;

START_TEST(a_time_of_any_size_is_kept_to_within_the_stated_error)
{
	uint64_t time = UINT64_MAX / 3 * 2 >> _i;

	histogram = (struct histogram){0};
	histogram_add(&histogram, time);
	ck_assert_double_le(fabs(histogram_percentile(&histogram, 50) - (double)time),
	                    0.004 * (double)time);
}
END_TEST

START_TEST(percentiles_and_counts_follow_the_ranks)
{
	static struct histogram other;

	histogram = (struct histogram){0};
	ck_assert_double_nan(histogram_percentile(&histogram, 50));
	for (int time = 1; time <= 200; time++)
		histogram_add(time % 2 ? &histogram : &other, time);
	histogram_merge(&histogram, &other);
	ck_assert_double_eq(histogram_percentile(&histogram, 50), 100);
	ck_assert_double_eq(histogram_percentile(&histogram, 99), 198);
	ck_assert_double_eq(histogram_count(&histogram, 10, 100), 90);
}
END_TEST

START_TEST(a_whole_message_in_its_turn_passes)
{
	uint64_t payload[WORDS];

	message_fill(payload, 7);
	ck_assert(stamp_check(message_check(payload, sizeof payload), 7));
	ck_assert(!stamp_check(8 | LAST_STAMP, 8));
}
END_TEST

START_TEST(a_damaged_word_fails)
{
	uint64_t payload[WORDS];

	message_fill(payload, 7);
	payload[_i] = 6;
	message_check(payload, sizeof payload);
}
END_TEST

START_TEST(a_short_message_fails)
{
	uint64_t payload[WORDS];

	message_fill(payload, 7);
	message_check(payload, sizeof payload - sizeof payload[0]);
}
END_TEST

START_TEST(a_repeated_or_skipped_message_fails)
{
	stamp_check(_i ? 6 : 8, 7);
}
END_TEST

START_TEST(each_sender_has_its_own_order_on_each_channel)
{
	uint64_t counts[2 * 3] = {0};

	for (int sender = 0; sender < 2; sender++)
		for (int channel = 2; channel >= 0; channel--) {
			ck_assert(stamp_count(
				channel_check(stamp_make(sender, channel, 1), channel), 0, counts));
			ck_assert(!stamp_count(stamp_make(sender, channel, 2) | LAST_STAMP, 0,
			                       counts));
		}
}
END_TEST

START_TEST(a_message_that_is_not_a_readers_next_fails)
{
	const uint64_t wrong[] = {stamp_make(0, 0, 1), stamp_make(0, 2, 1), stamp_make(2, 1, 1),
	                          stamp_make(0, 1, 2)};
	uint64_t counts[2 * 3] = {0};

	plan.one_reader_each = true;
	stamp_count(wrong[_i], 1, counts);
}
END_TEST

START_TEST(a_message_on_another_channel_fails)
{
	channel_check(stamp_make(0, 1, 1), 2);
}
END_TEST

int main(void)
{
	Suite *suite = suite_create("bench");
	TCase *cases = tcase_create("checks");

	tcase_set_timeout(cases, 60);
	tcase_add_loop_test(cases, a_time_of_any_size_is_kept_to_within_the_stated_error, 0, 64);
	tcase_add_test(cases, percentiles_and_counts_follow_the_ranks);
	tcase_add_test(cases, a_whole_message_in_its_turn_passes);
	tcase_add_loop_exit_test(cases, a_damaged_word_fails, EXIT_FAILURE, 0, WORDS);
	tcase_add_exit_test(cases, a_short_message_fails, EXIT_FAILURE);
	tcase_add_loop_exit_test(cases, a_repeated_or_skipped_message_fails, EXIT_FAILURE, 0, 2);
	tcase_add_test(cases, each_sender_has_its_own_order_on_each_channel);
	tcase_add_loop_exit_test(cases, a_message_that_is_not_a_readers_next_fails, EXIT_FAILURE, 0,
	                         4);
	tcase_add_exit_test(cases, a_message_on_another_channel_fails, EXIT_FAILURE);
	suite_add_tcase(suite, cases);

	SRunner *runner = srunner_create(suite);
	srunner_run_all(runner, CK_ENV);
	int failed = srunner_ntests_failed(runner);
	srunner_free(runner);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
