/* server_base.c: the unit tests of the server's hash table and of its idea of text. */
#include <check.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/table.h"
#include "base/utf8.h"
#include "common/macros.h"
#include "run_suite.h"

static struct item {
	struct entry entry;
	char name[32];
} items[1000];

static void fill(struct table *table, int count)
{
	table_init(table);
	for (int i = 0; i < count; i++) {
		snprintf(items[i].name, sizeof items[i].name, "item %d", i);
		table_add(table, &items[i].entry, items[i].name);
	}
}

/* Around the sizes at which a table gets its first buckets, and then more. */
static const int sizes[] = {1, 4, 5, 8, 9, COUNT(items)};

START_TEST(a_table_finds_what_it_has_and_keeps_its_order)
{
	int count = sizes[_i];
	struct table table;

	fill(&table, count);
	for (int i = 1; i < count; i += 2)
		table_remove(&table, &items[i].entry);
	for (int i = 0; i < count; i++)
		ck_assert_ptr_eq(table_find(&table, items[i].name), i % 2 ? NULL : &items[i]);
	ck_assert_ptr_null(table_find(&table, "item"));

	for (int i = 0; i < count; i += 2) {
		struct item *next = i + 2 < count ? &items[i + 2] : NULL;

		ck_assert_ptr_eq(table_first(&table), &items[i]);
		ck_assert_ptr_null(table_previous(&table, &items[i].entry));
		ck_assert_ptr_eq(table_next(&table, &items[i].entry), next);
		ck_assert_ptr_eq(next ? table_previous(&table, &next->entry) : table_last(&table),
		                 &items[i]);
		table_remove(&table, &items[i].entry);
	}
	ck_assert_uint_eq(table.count, 0);
	ck_assert_ptr_null(table_first(&table));
	ck_assert_ptr_null(table.buckets);
}
END_TEST

static uint64_t hash_in_a_new_process(void)
{
	uint64_t hash;
	int ends[2];

	ck_assert_int_eq(pipe(ends), 0);

	pid_t child = fork();

	if (child == 0) {
		struct table table;

		fill(&table, COUNT(items));
		_exit(write(ends[1], &items[0].entry.hash, sizeof hash) < 0);
	}
	ck_assert_int_gt(child, 0);
	close(ends[1]);
	ck_assert_int_eq(read(ends[0], &hash, sizeof hash), sizeof hash);
	close(ends[0]);
	ck_assert_int_eq(waitpid(child, NULL, 0), child);
	return hash;
}

START_TEST(each_process_hashes_differently)
{
	uint64_t first = hash_in_a_new_process();

	ck_assert_uint_ne(hash_in_a_new_process(), first);
}
END_TEST

/* The ends of each range of characters, and the noncharacters that PostgreSQL accepts too. */
static const struct {
	uint32_t code;
	const char *bytes;
} characters[] = {
	{0x1, "\x01"},
	{0x7f, "\x7f"},
	{0x80, "\xc2\x80"},
	{0x7ff, "\xdf\xbf"},
	{0x800, "\xe0\xa0\x80"},
	{0xd7ff, "\xed\x9f\xbf"},
	{0xe000, "\xee\x80\x80"},
	{0xfffe, "\xef\xbf\xbe"},
	{0xffff, "\xef\xbf\xbf"},
	{0x10000, "\xf0\x90\x80\x80"},
	{0x10ffff, "\xf4\x8f\xbf\xbf"},
};

START_TEST(a_character_is_text_only_when_it_is_whole)
{
	const char *bytes = characters[_i].bytes;
	size_t size = strlen(bytes);
	char written[5];

	*utf8_put(written, characters[_i].code) = '\0';
	ck_assert_str_eq(written, bytes);
	ck_assert_uint_eq(utf8_span(bytes, size), size);
	ck_assert_uint_eq(utf8_length(bytes, size), 1);
	for (size_t part = 0; part < size; part++)
		ck_assert_uint_eq(utf8_span(bytes, part), 0);
}
END_TEST

static const char not_text[][6] = {
	"ab\0z",
	"ab\x80",     /* a continuation by itself */
	"ab\xc3z",    /* a continuation that is missing */
	"ab\xc0\x80", /* overlong, as are the next two */
	"ab\xe0\x9f\xbf",
	"ab\xf0\x8f\xbf\xbf",
	"ab\xed\xa0\x80",     /* a surrogate */
	"ab\xf4\x90\x80\x80", /* above U+10FFFF */
	"ab\xff",
};

START_TEST(text_ends_before_a_zero_or_a_malformed_character)
{
	ck_assert_uint_eq(utf8_span(not_text[_i], sizeof *not_text), 2);
}
END_TEST

int main(void)
{
	Suite *suite = suite_create("server base");
	TCase *all = tcase_create("all");

	tcase_set_timeout(all, 60);
	tcase_add_loop_test(all, a_table_finds_what_it_has_and_keeps_its_order, 0, COUNT(sizes));
	tcase_add_test(all, each_process_hashes_differently);
	tcase_add_loop_test(all, a_character_is_text_only_when_it_is_whole, 0, COUNT(characters));
	tcase_add_loop_test(all, text_ends_before_a_zero_or_a_malformed_character, 0,
	                    COUNT(not_text));
	suite_add_tcase(suite, all);
	return run_suite(suite);
}
