/* old_bus.h: what the tests of conversion share. The bus is at the path "bus". */
#ifndef OLD_BUS_H
#define OLD_BUS_H

#include "support/api.h"

#include <sys/stat.h>

#define SEGMENT "bus/segment"
#define EXISTING BUS_OPTIONS(.flags = NUDGE_BUS_EXISTING)

/* The users of a shared bus. */
#define OWNER 60002
#define FRIEND 60003
#define GROUP 60004

static inline struct stat segment_status(void)
{
	struct stat status;

	OK(stat(SEGMENT, &status));
	return status;
}

static inline void give_to_owner_and_group(void)
{
	need_root();
	OK(chown("bus", OWNER, GROUP) | chown(SEGMENT, OWNER, GROUP));
	OK(chmod(".", 0755) | chmod("bus", 0770) | chmod(SEGMENT, 0660));
}

static inline void *copy_of_segment(size_t size)
{
	int fd = open(SEGMENT, O_RDONLY);
	void *copy = shared_memory(size);

	EXPECT_EQ(read(fd, copy, size), size);
	close(fd);
	return copy;
}

/* An open with these @options fails with @error, and changes no byte of the bus. */
static inline void expect_untouched(const struct nudge_bus_options *options, int error)
{
	struct stat before = segment_status();
	void *bytes = copy_of_segment(before.st_size);
	int fds = count_fds(), files = count_files("bus");
	struct nudge_bus *opened;

	EXPECT_EQ(nudge_bus_open("bus", options, &opened), error);
	EXPECT_EQ(segment_status().st_ino, before.st_ino);
	EXPECT_EQ(segment_status().st_size, before.st_size);
	OK(memcmp(copy_of_segment(before.st_size), bytes, before.st_size));
	EXPECT_EQ(count_files("bus"), files);
	EXPECT_EQ(count_fds(), fds);
}

#endif
