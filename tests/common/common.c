/* common.c: the unit tests of examples/common. Check runs each in a process of its own. */
#include <check.h>
#include <errno.h>
#include <fcntl.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/buffer.h"
#include "common/channel_name.h"
#include "common/clock.h"
#include "common/escape.h"
#include "common/fds.h"
#include "common/log.h"
#include "common/number.h"
#include "common/random.h"
#include "run_suite.h"

/* == Numbers == */

struct spelling {
	bool (*parse)(const char *text, uint64_t *value);
	const char *text;
	uint64_t value;
};

static bool parse_time(const char *text, uint64_t *value)
{
	return parse_duration(text, (int64_t *)value);
}

static const struct spelling good[] = {
	{parse_decimal, "0", 0},        {parse_decimal, "010", 10},
	{parse_decimal, "       8", 8}, /* as wc(1) prints it on the BSDs */
	{parse_decimal, "+8", 8},       {parse_decimal, "18446744073709551615", UINT64_MAX},
	{parse_octal, "660", 0660},     {parse_size, "100", 100},
	{parse_size, "100B", 100},      {parse_size, "64k", 65536},
	{parse_size, "64 KiB", 65536},  {parse_size, "3MB", 3145728},
	{parse_size, "5G", 5368709120}, {parse_time, "0", 0},
	{parse_time, "0.001", 1000000}, {parse_time, "1.001", 1001000000},
	{parse_time, "2s", 2000000000}, {parse_time, "1e9", 1000000000000000000},
};

static const struct spelling bad[] = {
	{parse_decimal, "", 0},
	{parse_decimal, " ", 0},
	{parse_decimal, "-1", 0},
	{parse_decimal, " -1", 0},
	{parse_decimal, "1x", 0},
	{parse_decimal, "1,000", 0},
	{parse_decimal, "1.5", 0},
	{parse_decimal, "0x10", 0},
	{parse_decimal, "18446744073709551616", 0},
	{parse_octal, "680", 0},
	{parse_size, "K", 0},
	{parse_size, "-1K", 0},
	{parse_size, "1.5M", 0},
	{parse_size, "1T", 0},
	{parse_size, "17179869184G", 0}, /* 2^64 bytes */
	{parse_time, "", 0},
	{parse_time, "-1", 0},
	{parse_time, "nan", 0},
	{parse_time, "inf", 0},
	{parse_time, "0,5", 0},
	{parse_time, "5ms", 0},
	{parse_time, "1000000001", 0},
};

START_TEST(a_number_has_its_value)
{
	uint64_t value;

	ck_assert_msg(good[_i].parse(good[_i].text, &value), "'%s' is refused", good[_i].text);
	ck_assert_uint_eq(value, good[_i].value);
}
END_TEST

START_TEST(what_is_not_quite_a_number_is_refused)
{
	uint64_t value;

	ck_assert_msg(!bad[_i].parse(bad[_i].text, &value), "'%s' is accepted", bad[_i].text);
}
END_TEST

START_TEST(random_numbers_differ)
{
	uint64_t first = random_number();

	ck_assert_uint_ne(random_number(), first);
}
END_TEST

START_TEST(a_sleep_lasts_at_least_its_duration)
{
	int64_t start = now();

	sleep_for(3 * MILLISECOND);
	ck_assert_int_ge(now() - start, 3000000);
}
END_TEST

/* == Bytes == */

START_TEST(numbers_are_stored_with_the_high_byte_first)
{
	struct buffer buffer = {0};

	buffer_append_number(&buffer, 0x1ff, 1);
	buffer_append_number(&buffer, 0x8182, 2);
	buffer_append_number(&buffer, 0xf1f2f3f4f5f6f7f8, 8);
	ck_assert_uint_eq(buffer.size, 11);
	ck_assert_mem_eq(buffer.data, "\xff\x81\x82\xf1\xf2\xf3\xf4\xf5\xf6\xf7\xf8", 11);

	const char *at = buffer.data;

	ck_assert_uint_eq(big_endian_take(&at, 1), 0xff);
	ck_assert_uint_eq(big_endian_take(&at, 2), 0x8182);
	ck_assert_uint_eq(big_endian_take(&at, 8), 0xf1f2f3f4f5f6f7f8);
	ck_assert_ptr_eq(at, buffer.data + 11);
	buffer_free(&buffer);
}
END_TEST

START_TEST(a_buffer_keeps_its_bytes_as_it_grows_and_is_consumed)
{
	struct buffer buffer = {0};

	buffer_append(&buffer, NULL, 0);
	for (uint64_t i = 0; i < 5000; i++)
		buffer_append_number(&buffer, i, 3);
	buffer_consume(&buffer, 3 * 4000);
	ck_assert_uint_eq(buffer.size, 3 * 1000);
	for (size_t i = 0; i < 1000; i++)
		ck_assert_uint_eq(big_endian_load(buffer.data + 3 * i, 3), 4000 + i);
	buffer_free(&buffer);
}
END_TEST

START_TEST(only_a_large_buffer_gives_its_memory_back_when_emptied)
{
	struct buffer buffer = {0};

	buffer_append(&buffer, "abc", 3);
	buffer_consume(&buffer, 3);
	ck_assert_ptr_nonnull(buffer.data);

	memset(buffer_reserve(&buffer, MIB), 0, MIB);
	buffer.size = MIB;
	buffer_consume(&buffer, MIB);
	ck_assert_ptr_null(buffer.data);
	ck_assert_uint_eq(buffer.capacity, 0);
}
END_TEST

START_TEST(only_printable_ascii_is_left_unescaped)
{
	static const char text[] = " a~\0\n\x1b\x7f\xc3\xa9";
	char escaped[ESCAPED_BYTE * sizeof text];

	*escape_ascii(escaped, text, sizeof text - 1) = '\0';
	ck_assert_str_eq(escaped, " a~\\x00\\x0a\\x1b\\x7f\\xc3\\xa9");
	*escape_hex(escaped, text, sizeof text - 1) = '\0';
	ck_assert_str_eq(escaped, "20617e000a1b7fc3a9");
}
END_TEST

/* == Channel names == */

START_TEST(a_prefix_ends_in_a_separator)
{
	ck_assert(is_channel_prefix("a/") && is_channel_prefix("a.") && is_channel_prefix(":"));
	ck_assert(!is_channel_prefix("") && !is_channel_prefix("a/b") && !is_channel_prefix("a*"));
}
END_TEST

START_TEST(no_database_name_can_pass_for_another)
{
	char prefix[MAX_DATABASE_PREFIX + 1];

	database_prefix(prefix, "app");
	ck_assert_str_eq(prefix, "app/");
	database_prefix(prefix, "a/b%");
	ck_assert_str_eq(prefix, "a%2Fb%25/");
	database_prefix(prefix, "a%2Fb%");
	ck_assert_str_eq(prefix, "a%252Fb%25/");
	ck_assert_str_eq(sql_channel_of("a%2Fb%25/eu/Jobs"), "eu/Jobs");
}
END_TEST

START_TEST(any_database_name_fits_its_prefix)
{
	char database[2 * MAX_SQL_NAME] = "", prefix[MAX_DATABASE_PREFIX + 1];

	memset(database, '/', sizeof database - 1);
	database_prefix(prefix, database);
	ck_assert_uint_eq(strlen(prefix), MAX_DATABASE_PREFIX);
}
END_TEST

/* == The log == */

static char logged[2 * ESCAPED_BYTE * MAX_LOG_TEXT];

/* Run @act in a child, and return its exit status. What it logs is left in `logged`. */
static int capture(void (*act)(void))
{
	FILE *file = tmpfile();
	int status;

	ck_assert_ptr_nonnull(file);

	pid_t child = fork();

	if (child == 0) {
		dup2(fileno(file), STDERR_FILENO);
		log_set_style((struct log_style){.program = "test"});
		act();
		_exit(EXIT_SUCCESS);
	}
	ck_assert_int_gt(child, 0);
	ck_assert_int_eq(waitpid(child, &status, 0), child);
	ck_assert(WIFEXITED(status));
	rewind(file);
	logged[fread(logged, 1, sizeof logged - 1, file)] = '\0';
	fclose(file);
	return WEXITSTATUS(status);
}

static void log_a_forgery_and_die(void)
{
	log_line("user %s", "x\ntest: forged\x1b[2J");
	die(7, "%d%%", 100);
}

START_TEST(a_message_is_one_line_whatever_it_quotes)
{
	ck_assert_int_eq(capture(log_a_forgery_and_die), 7);
	ck_assert_str_eq(logged, "test: user x\\x0atest: forged\\x1b[2J\ntest: 100%\n");
}
END_TEST

static void log_too_much(void)
{
	static char text[2 * MAX_LOG_TEXT];

	memset(text, '\n', sizeof text - 1);
	log_line("%s", text);
}

START_TEST(a_long_message_is_cut_short_and_still_ends_its_line)
{
	ck_assert_int_eq(capture(log_too_much), 0);
	ck_assert_uint_eq(strlen(logged), strlen("test: \n") + ESCAPED_BYTE * MAX_LOG_TEXT);
	ck_assert_str_eq(strchr(logged, '\n'), "\n");
}
END_TEST

static void log_in_another_style(void)
{
	log_set_style((struct log_style){.program = "test", .stamped = true, .escape = escape_hex});
	log_line("hi");
}

START_TEST(a_style_chooses_the_stamp_and_the_escaping)
{
	regex_t line;

	ck_assert_int_eq(capture(log_in_another_style), 0);
	ck_assert_int_eq(
		regcomp(&line, "^[0-9-]{10}T[0-9:]{8}Z test\\[[0-9]+]: 6869\n$", REG_EXTENDED), 0);
	ck_assert_msg(regexec(&line, logged, 0, NULL, 0) == 0, "%s", logged);
	regfree(&line);
}
END_TEST

static void log_repeatedly(void)
{
	int64_t last = 0;

	log_seldom(&last, "first");
	last = now() + 1000 * SECOND; /* so that no stall can end the silence */
	log_seldom(&last, "too soon");
	last = now() - 10 * SECOND;

	int64_t before = now();

	log_seldom(&last, "later");
	if (last < before)
		log_line("the silence did not start again");
}

START_TEST(a_repeated_message_is_left_out_for_a_while)
{
	ck_assert_int_eq(capture(log_repeatedly), 0);
	ck_assert_str_eq(logged, "test: first\ntest: later\n");
}
END_TEST

static void reserve_too_much(void)
{
	/* No allocator is asked: this buffer is as large as one may be. */
	struct buffer full = {.size = SIZE_MAX / 2, .capacity = SIZE_MAX / 2};

	out_of_memory_advice = "ask for less";
	buffer_grow(&full, 1);
}

static void fail_to_allocate(void)
{
	free(allocated(NULL));
}

START_TEST(running_out_of_memory_ends_the_process)
{
	ck_assert_int_eq(capture(fail_to_allocate), EXIT_FAILURE);
	ck_assert_str_eq(logged, "test: out of memory\n");
	ck_assert_int_eq(capture(reserve_too_much), EXIT_FAILURE);
	ck_assert_str_eq(logged, "test: out of memory; ask for less\n");
}
END_TEST

/* == File descriptors == */

START_TEST(a_closed_standard_fd_is_taken_but_stays_unusable)
{
	char byte;

	close(STDIN_FILENO);
	close(STDOUT_FILENO);
	occupy_standard_fds();
	ck_assert(read(STDIN_FILENO, &byte, 1) < 0 && errno == EBADF);
	ck_assert(write(STDOUT_FILENO, "x", 1) < 0 && errno == EBADF);

	int fd = open("/dev/null", O_RDONLY), number = fd;

	ck_assert_int_gt(fd, STDERR_FILENO);
	ck_assert(fcntl(make_nonblocking(fd), F_GETFL) & O_NONBLOCK);
	close_fd(&fd);
	ck_assert_int_eq(fd, -1);
	ck_assert_int_eq(fcntl(number, F_GETFD), -1);
}
END_TEST

START_TEST(the_limit_on_open_files_is_raised_to_the_hard_one)
{
	struct rlimit limit = {.rlim_cur = 64, .rlim_max = 200};

	ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &limit), 0);
	raise_fd_limit();
	ck_assert_int_eq(getrlimit(RLIMIT_NOFILE, &limit), 0);
	ck_assert_uint_eq(limit.rlim_cur, 200);
}
END_TEST

int main(void)
{
	Suite *suite = suite_create("common");
	TCase *all = tcase_create("all");

	tcase_set_timeout(all, 60);
	tcase_add_loop_test(all, a_number_has_its_value, 0, COUNT(good));
	tcase_add_loop_test(all, what_is_not_quite_a_number_is_refused, 0, COUNT(bad));
	tcase_add_test(all, random_numbers_differ);
	tcase_add_test(all, a_sleep_lasts_at_least_its_duration);
	tcase_add_test(all, numbers_are_stored_with_the_high_byte_first);
	tcase_add_test(all, a_buffer_keeps_its_bytes_as_it_grows_and_is_consumed);
	tcase_add_test(all, only_a_large_buffer_gives_its_memory_back_when_emptied);
	tcase_add_test(all, only_printable_ascii_is_left_unescaped);
	tcase_add_test(all, a_prefix_ends_in_a_separator);
	tcase_add_test(all, no_database_name_can_pass_for_another);
	tcase_add_test(all, any_database_name_fits_its_prefix);
	tcase_add_test(all, a_message_is_one_line_whatever_it_quotes);
	tcase_add_test(all, a_long_message_is_cut_short_and_still_ends_its_line);
	tcase_add_test(all, a_style_chooses_the_stamp_and_the_escaping);
	tcase_add_test(all, a_repeated_message_is_left_out_for_a_while);
	tcase_add_test(all, running_out_of_memory_ends_the_process);
	tcase_add_test(all, a_closed_standard_fd_is_taken_but_stays_unusable);
	tcase_add_test(all, the_limit_on_open_files_is_raised_to_the_hard_one);
	suite_add_tcase(suite, all);
	return run_suite(suite);
}
