/* storage.c: a named bus's file is sparse, fits its file system, and gains storage on demand. */
#include "bus/named/storage.h" /* first, since its parameters would shadow the fixture's `bus` */
#include "bus/named/format1.h"

#include "support/api.h"
#include "support/confine.h"

#include <sys/resource.h>
#include <sys/stat.h>

#define SEGMENT "bus/segment"
#define VAST (500 * MIB) /* a backlog_limit that makes the default backlog at least as large */

static struct stat status_of(const char *path)
{
	struct stat status;

	OK(stat(path, &status));
	return status;
}

static size_t stored(void)
{
	return status_of(SEGMENT).st_blocks * 512;
}

static void enter(const char *type, const char *options)
{
	replace_bus(NULL);
	OK(mkdir("top", 0700));
	mount_or_skip(type, "top", type, 0, options);
	OK(chdir("top"));
}

static void limit_files_to(rlim_t size)
{
	OK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){size, size}));
}

static void fill_file_system(void)
{
	static const char zeros[4 * KIB];
	int fd = open("filler", O_WRONLY | O_CREAT, 0600);

	while (write(fd, zeros, sizeof zeros) > 0)
		;
	EXPECT_EQ(errno, ENOSPC);
	close(fd);
}

TEST(a_new_bus_has_its_full_size_and_little_storage)
{
	enter("tmpfs", "size=64m");
	open_bus("bus", BUS_OPTIONS(.backlog_size = 500 * MIB));
	EXPECT_EQ(bus->limits.backlog_size, 500 * MIB);
	EXPECT_EQ(status_of(SEGMENT).st_size, bus->layout.size);
	EXPECT_THAT(stored(), >=, bus->layout.reserved);
	EXPECT_THAT(stored(), <, 32 * MIB);
}

TEST(what_was_extended_keeps_its_data_and_can_be_written_on_a_full_file_system)
{
	enter("tmpfs", "size=64m");
	open_bus("bus", BUS_OPTIONS(.backlog_size = 500 * MIB));

	size_t first = bus->layout.reserved;
	char *rest = (char *)bus->header + first;

	OK(nu_storage_extend(bus, first + MIB));
	memset(rest, 'x', MIB);
	OK(nu_storage_extend(bus, first + 4 * MIB));
	EXPECT_EQ(nu_storage_extend(bus, first + 64 * MIB), -ENOSPC);
	fill_file_system();
	OK(nu_storage_extend(bus, first + 4 * MIB));
	EXPECT_EQ(nu_storage_extend(bus, first + 5 * MIB), -ENOSPC);
	memset(rest + MIB, 'y', 3 * MIB);
	EXPECT_EQ(strspn(rest, "x"), MIB);
	EXPECT_EQ(status_of(SEGMENT).st_size, bus->layout.size);
}

TEST(a_converted_bus_is_extended_where_its_segment_lies)
{
	enter("tmpfs", "size=64m");
	open_bus("bus", BUS_OPTIONS(.backlog_size = 20 * MIB));

	struct format1_header old = {SEGMENT_MAGIC, 1, bus->limits, .storage = STORAGE_READY};
	off_t old_size = status_of(SEGMENT).st_size;

	replace_bus(NULL);
	write_file(SEGMENT, &old, sizeof old);
	OK(truncate(SEGMENT, old_size));
	open_bus("bus", NULL);
	OK(nu_storage_extend(bus, bus->layout.size));
	fill_file_system();
	memset((char *)bus->header + bus->layout.size - MIB, 'x', MIB);
}

TEST(without_fallocate_an_extension_needs_free_space)
{
	enter("tmpfs", "size=64m");
	refuse_calls("fallocate", EOPNOTSUPP);
	open_bus("bus", BUS_OPTIONS(.backlog_size = 500 * MIB));
	EXPECT_EQ(status_of(SEGMENT).st_size, bus->layout.size);
	OK(nu_storage_extend(bus, bus->layout.reserved + MIB));
	EXPECT_EQ(nu_storage_extend(bus, bus->layout.reserved + 64 * MIB), -ENOSPC);
}

TEST(an_extension_leaves_a_file_that_took_the_fds_number_alone)
{
	open_bus("bus", BUS_OPTIONS(.backlog_size = 16 * MIB));
	EXPECT_THAT(dup2(open("other", O_RDWR | O_CREAT, 0600), bus->file.fd.number), >, 0);
	OK(nu_storage_extend(bus, bus->layout.reserved));
	EXPECT_EQ(nu_storage_extend(bus, bus->layout.size), -EBADF);
	EXPECT_EQ(status_of("other").st_size, 0);
}

TEST(a_bus_with_no_name_needs_no_extension, .bus.backlog_size = 16 * MIB)
{
	OK(nu_storage_extend(bus, bus->layout.size));
}

TEST(a_default_backlog_leaves_a_quarter_of_dockers_shared_memory)
{
	enter("tmpfs", "size=64m");
	open_bus("bus", BUS_OPTIONS(.backlog_limit = VAST));
	EXPECT_THAT(bus->layout.cells, <=, 48 * MIB);
	EXPECT_THAT(bus->layout.cells, >, 47 * MIB);
	OK(nu_storage_extend(bus, bus->layout.cells));
	carry_queues(2);
}

TEST(a_default_backlog_is_never_cut_below_what_is_reserved)
{
	enter("tmpfs", "size=30m");
	open_bus("bus", BUS_OPTIONS(.backlog_limit = VAST));
	EXPECT_EQ(bus->layout.cells, bus->layout.reserved);
	EXPECT_THAT(bus->limits.backlog_size, >=, 8 * MIB);
}

TEST(a_default_backlog_is_whole_on_a_file_system_that_has_no_size)
{
	enter("ramfs", NULL);
	open_bus("bus", BUS_OPTIONS(.backlog_limit = VAST));
	EXPECT_THAT(bus->limits.backlog_size, >=, 500 * MIB);
	OK(nu_storage_extend(bus, bus->layout.size));
}

TEST(a_limit_on_files_cuts_a_default_backlog_and_refuses_a_chosen_one_with_no_signal)
{
	limit_files_to(40 * MIB);
	EXPECT_EQ(nudge_bus_open("bus", BUS_OPTIONS(.backlog_size = 500 * MIB), &bus), -EFBIG);
	open_bus("bus", BUS_OPTIONS(.backlog_limit = VAST));
	EXPECT_THAT(bus->layout.size, <=, 40 * MIB);
}

TEST(an_opener_with_a_limit_on_files_uses_a_longer_bus)
{
	open_bus("bus", BUS_OPTIONS(.backlog_size = 500 * MIB));
	limit_files_to(MIB);
	open_bus("bus", NULL);
	OK(nu_storage_extend(bus, bus->layout.reserved + MIB));
}

TEST(an_opener_with_a_limit_on_files_replaces_an_unfinished_bus_that_is_too_long)
{
	open_bus("bus", BUS_OPTIONS(.backlog_size = 500 * MIB));
	STORE(bus->header->storage, STORAGE_RESERVING, seq_cst);
	replace_bus(NULL);
	OK(truncate(SEGMENT, sizeof(struct header)));
	limit_files_to(40 * MIB);
	open_bus("bus", NULL);
	EXPECT_THAT(bus->layout.size, <=, 40 * MIB);
}
