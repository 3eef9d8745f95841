/* files.c: making, listing and removing the files of a test. */
#include "files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "expect.h"

#define OPEN_DIRECTORIES 8 /* that nftw() may hold */

void make_temporary_directory(char path[static PATH_MAX])
{
	const char *parent = getenv("TMPDIR");

	snprintf(path, PATH_MAX, "%s/nudge-XXXXXX", parent ? parent : "/tmp");
	if (!mkdtemp(path))
		FAIL("cannot make %s: %s", path, strerror(errno));
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status, (void)type, (void)walk;
	return remove(path);
}

bool remove_tree(const char *path)
{
	return nftw(path, remove_entry, OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS) == 0;
}

int count_files(const char *directory)
{
	DIR *entries = opendir(directory);
	int count = -2; /* "." and ".." */

	EXPECT(entries);
	while (readdir(entries))
		count++;
	closedir(entries);
	return count;
}

void write_file(const char *path, const void *data, size_t size)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);

	EXPECT_EQ(write(fd, data, size), size);
	OK(close(fd));
}
