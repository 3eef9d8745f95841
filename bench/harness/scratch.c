/* scratch.c: the directory is made in $TMPDIR when it is first needed. */
#include "scratch.h"

#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "children.h"
#include "fatal.h"

static char scratch[PATH_MAX / 2];

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status, (void)type, (void)walk;
	remove(path);
	return 0;
}

void scratch_remove(const char *directory)
{
	nftw(directory, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static void remove_scratch(void)
{
	scratch_remove(scratch);
}

static void make_scratch(void)
{
	const char *parent = getenv("TMPDIR");

	if (!parent || !*parent)
		parent = "/tmp";
	snprintf(scratch, sizeof scratch, "%s/nudge-bench.XXXXXX", parent);
	if (!mkdtemp(scratch))
		fatal_errno("cannot make a directory in %s", parent);
	children_on_exit(remove_scratch);
	chmod(scratch, 0711); /* lets a program that runs as another user reach its own files */
}

void scratch_path(char path[PATH_MAX], const char *name)
{
	if (!*scratch)
		make_scratch();
	snprintf(path, PATH_MAX, "%s/%s", scratch, name);
}

void scratch_write(const char *path, const char *format, ...)
{
	FILE *file = fopen(path, "w");
	va_list arguments;

	if (!file)
		fatal_errno("%s", path);
	va_start(arguments, format);
	vfprintf(file, format, arguments);
	va_end(arguments);
	if (fclose(file) != 0)
		fatal_errno("%s", path);
}
