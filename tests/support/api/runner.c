/*
 * runner.c: runs the tests of one topic under Check and reports each case in TAP.
 * Usage: api-test TOPIC [TEXT], where TOPIC is a file's name and TEXT picks cases by theirs.
 * Check cannot skip, nor hear a test's children, so the verdict travels in shared memory.
 */
#include "runner.h"

#include <check.h>

#include "support/api.h"

#define TIMEOUT_SECONDS 300 /* times CK_TIMEOUT_MULTIPLIER */

static struct verdict {
	atomic_int outcome;
	pid_t test_process;
	char text[1024];
} * verdict;

size_t row;

static struct test tests[1024];
static size_t test_count;
static const struct test *current;
static char directory[PATH_MAX];
static int totals[SKIPPED + 1];

void declare_test(struct test test)
{
	EXPECT(test_count < COUNT(tests));
	tests[test_count++] = test;
}

/* The first verdict stands. A child also ends the test's own process, which may be awaiting it. */
static void decide(enum outcome outcome, const char *text)
{
	int undecided = PASSED;

	if (atomic_compare_exchange_strong(&verdict->outcome, &undecided, outcome))
		snprintf(verdict->text, sizeof verdict->text, "%s", text);
	steps_abandon();
	if (getpid() != verdict->test_process)
		kill_parent(verdict->test_process);
	_exit(EXIT_FAILURE);
}

static void skip_if_latch_is_missing(void)
{
	if (latch && latch->kind == NUDGE_LATCH_KQUEUE && !USE_KQUEUE)
		skip("this build has no kqueue: configure it with -Dkqueue=enabled");
	if (latch && (current->on | wait_way->needs) & WITH_SET && !has_waitset())
		skip("libkqueue takes a signal that it watches away from its handler");
}

/* Check forks for it, times it out, and kills what is left of its process group. */
START_TEST(current_test)
{
	verdict->test_process = getpid();
	steps_open();
	report_outcomes_to(decide);
	OK(chdir(directory));
	skip_if_latch_is_missing();
	OK(make_bus(&current->bus));
	current->run();
	fixture_close();
}
END_TEST

static void run_under_check(void)
{
	Suite *suite = suite_create("api");
	TCase *tcase = tcase_create(current->name);
	SRunner *runner = srunner_create(suite);

	tcase_add_test(tcase, current_test);
	tcase_set_timeout(tcase, TIMEOUT_SECONDS);
	suite_add_tcase(suite, tcase);
	srunner_set_fork_status(runner, CK_FORK);
	srunner_run_all(runner, CK_SILENT);

	TestResult **results = srunner_results(runner);

	if (verdict->outcome == PASSED && tr_rtype(results[0]) != CK_PASS) {
		verdict->outcome = FAILED;
		snprintf(verdict->text, sizeof verdict->text, "%s", tr_msg(results[0]));
	}
	free(results);
	srunner_free(runner);
}

static void name_case(char *name, size_t size)
{
	static const char *const sorts[] = {
		[ANONYMOUS] = "anonymous", [NAMED] = "named", [PLACED] = "placed"};
	const char *table = current->table;
	const char *labels[] = {
		latch ? latch->name : NULL,
		sorts[bus_sort],
		current->with & EVERY_WAY ? wait_way->name : NULL,
		table ? *(const char *const *)(table + row * current->row_size) : NULL,
	};

	snprintf(name, size, "%s", current->name);
	for (size_t i = 0; i < COUNT(labels); i++)
		if (labels[i])
			snprintf(name + strlen(name), size - strlen(name), " [%s]", labels[i]);
}

static void run_case(const char *wanted)
{
	char name[300];

	name_case(name, sizeof name);
	if (!strstr(name, wanted))
		return;
	make_temporary_directory(directory);
	*verdict = (struct verdict){0};
	run_under_check();
	remove_tree(directory);

	totals[verdict->outcome]++;
	printf("%s %d - %s", verdict->outcome == FAILED ? "not ok" : "ok",
	       totals[PASSED] + totals[FAILED] + totals[SKIPPED], name);
	if (verdict->outcome != PASSED)
		printf(verdict->outcome == SKIPPED ? " # SKIP %s" : "\n# %s", verdict->text);
	printf("\n");
}

/* Each of these runs the current test over one thing that it varies. */

static void run_rows(const char *wanted)
{
	for (row = 0; row == 0 || row < current->rows; row++)
		run_case(wanted);
}

static void run_ways(const char *wanted)
{
	for (wait_way = wait_ways;
	     wait_way == wait_ways || (current->with & EVERY_WAY && wait_way->name); wait_way++)
		if (!latch || (latch->offers & wait_way->needs) == wait_way->needs)
			run_rows(wanted);
}

static void run_sorts(const char *wanted)
{
	bus_sort = 0;
	if (!(current->with & EVERY_BUS))
		run_ways(wanted);
	for (bus_sort = ANONYMOUS; bus_sort <= PLACED; bus_sort <<= 1)
		if (current->with & bus_sort && latch_fits(bus_sort))
			run_ways(wanted);
}

static bool is_of_topic(const struct test *test, const char *topic)
{
	char file[100];

	snprintf(file, sizeof file, "%s.c", topic);
	return strcmp(strrchr(test->file, '/') + 1, file) == 0;
}

int main(int argc, char **argv)
{
	const char *wanted = argc > 2 ? argv[2] : "";

	if (argc < 2 || argc > 3) {
		fprintf(stderr, "usage: %s TOPIC [TEXT]\n", argv[0]);
		return EXIT_FAILURE;
	}
	setvbuf(stdout, NULL, _IOLBF, 0);
	verdict = shared_memory(sizeof *verdict);
	for (current = tests; current < tests + test_count; current++) {
		if (!is_of_topic(current, argv[1]))
			continue;
		latch = NULL;
		if (!current->on)
			run_sorts(wanted);
		for (latch = latches; current->on && latch->name; latch++)
			if ((latch->offers & current->on) == current->on)
				run_sorts(wanted);
	}

	int cases = totals[PASSED] + totals[FAILED] + totals[SKIPPED];

	printf("1..%d\n# %d passed, %d failed, %d skipped\n", cases, totals[PASSED], totals[FAILED],
	       totals[SKIPPED]);
	return cases && !totals[FAILED] ? EXIT_SUCCESS : EXIT_FAILURE;
}
