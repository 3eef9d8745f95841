/* reserve.c: the BSDs' nu_files_reserve(), with a rival that acts just before a chosen write. */
#include <check.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/files.h"

#define HEADER "header"
#define SIZE 200000
#define WRITES 4 /* that SIZE takes */
#define LIVE 0xa5

static int ours, rivals;
static int writes_before_rival = -1;
static unsigned char *bus;

ssize_t __real_write(int fd, const void *data, size_t size);
ssize_t __wrap_write(int fd, const void *data, size_t size);

ssize_t __wrap_write(int fd, const void *data, size_t size)
{
	if (fd == ours && writes_before_rival-- == 0) {
		ck_assert_int_eq(nu_files_reserve(rivals, 0, SIZE), 0);
		memset(bus, LIVE, SIZE);
	}
	return __real_write(fd, data, size);
}

static void open_twice(void)
{
	char path[] = "/tmp/nudge-XXXXXX";

	ours = mkstemp(path);
	rivals = open(path, O_RDWR);
	unlink(path);
	ck_assert_int_eq(pwrite(rivals, HEADER, sizeof HEADER, 0), sizeof HEADER);
	bus = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, rivals, 0);
	ck_assert_ptr_ne(bus, MAP_FAILED);
}

static void limit_files_to(rlim_t size)
{
	signal(SIGXFSZ, SIG_IGN);
	ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){size, size}), 0);
}

static void expect_bytes(size_t from, unsigned char value)
{
	while (from < SIZE && bus[from] == value)
		from++;
	ck_assert_uint_eq(from, SIZE);
}

START_TEST(the_file_keeps_its_header_and_gains_zeros)
{
	int flags = fcntl(ours, F_GETFL);
	struct stat status;

	ck_assert_int_eq(nu_files_reserve(ours, 0, SIZE), 0);
	ck_assert_int_eq(fstat(ours, &status), 0);
	ck_assert_int_eq(status.st_size, SIZE);
	ck_assert_str_eq((char *)bus, HEADER);
	expect_bytes(sizeof HEADER, 0);
	ck_assert_int_eq(fcntl(ours, F_GETFL), flags);
}
END_TEST

START_TEST(a_slow_opener_leaves_a_live_bus_alone)
{
	writes_before_rival = _i;
	ck_assert_int_eq(nu_files_reserve(ours, 0, SIZE), 0);
	expect_bytes(0, LIVE);
}
END_TEST

START_TEST(a_file_that_cannot_grow_is_reported)
{
	limit_files_to(SIZE - 1);
	ck_assert_int_eq(nu_files_reserve(ours, 0, SIZE), -EFBIG);
}
END_TEST

START_TEST(a_rival_that_took_the_last_room_is_no_failure)
{
	limit_files_to(SIZE);
	writes_before_rival = 0;
	ck_assert_int_eq(nu_files_reserve(ours, 0, SIZE), 0);
	expect_bytes(0, LIVE);
}
END_TEST

int main(void)
{
	Suite *suite = suite_create("os");
	TCase *tcase = tcase_create("reserve");
	SRunner *runner = srunner_create(suite);

	tcase_add_checked_fixture(tcase, open_twice, NULL);
	tcase_add_test(tcase, the_file_keeps_its_header_and_gains_zeros);
	tcase_add_loop_test(tcase, a_slow_opener_leaves_a_live_bus_alone, 0, WRITES);
	tcase_add_test(tcase, a_file_that_cannot_grow_is_reported);
	tcase_add_test(tcase, a_rival_that_took_the_last_room_is_no_failure);
	tcase_set_timeout(tcase, 60);
	suite_add_tcase(suite, tcase);
	srunner_run_all(runner, CK_NORMAL);
	int failures = srunner_ntests_failed(runner);

	srunner_free(runner);
	return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
