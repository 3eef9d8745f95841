/* directory.c: making a named bus's directory, and looking in it. */
#include "bus/named/directory.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int nu_directory_set_access(int fd, const struct nudge_bus_options *options, bool is_directory)
{
	mode_t mode = options->mode ? options->mode & 0666 : 0600;
	struct stat now;

	if (is_directory) /* whoever may read it may also enter it */
		mode |= (mode & 0444) >> 2;
	/* Only if needed: systemd's usual seccomp policy kills a process that calls chown(). */
	if (options->flags & NUDGE_BUS_GROUP &&
	    (fstat(fd, &now) ||
	     (now.st_gid != options->group && fchown(fd, (uid_t)-1, options->group))))
		return -errno;
	return fchmod(fd, mode) ? -errno : 0;
}

static int open_with(const char *path, int flags)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC | flags);

	return fd < 0 ? -errno : fd;
}

int nu_directory_open(struct fd *directory, const char *path)
{
	return nu_fd_adopt(directory, open_with(path, 0));
}

/*
 * A lost race can show as any of several errors, because the racers of one user share the draft,
 * and the winner may be another user whose directory we may not replace.
 */
static int give_name(const char *draft, const char *path)
{
	struct stat winner;

	if (!rename(draft, path))
		return 0;
	int error = -errno;

	if (error == -ENOENT || error == -ENOTEMPTY || error == -EEXIST || !lstat(path, &winner))
		return RACED;
	return error;
}

/* Each user has one draft, so creators that are killed leave at most one behind. */
int nu_directory_make(const char *path, const struct nudge_bus_options *options)
{
	char draft[PATH_MAX + 32];
	struct stat status;

	snprintf(draft, sizeof draft, "%s.draft.%ju", path, (uintmax_t)geteuid());
	if (mkdir(draft, 0700) && errno != EEXIST)
		return -errno;
	int fd = open_with(draft, O_NOFOLLOW);

	if (fd < 0)
		return fd == -ENOENT ? RACED : fd;
	bool ours = !fstat(fd, &status) && status.st_uid == geteuid();
	int error = ours ? nu_directory_set_access(fd, options, true) : -EACCES;

	close(fd);
	if (!error)
		error = give_name(draft, path);
	if (error)
		rmdir(draft);
	return error;
}

int nu_directory_leads_to(int directory, const char *name, const struct lock_file *file)
{
	struct stat named;

	if (fstatat(directory, name, &named, 0))
		return errno == ENOENT || errno == ENOTDIR || errno == ELOOP ? 0 : -errno;
	return file_id_equal(file_id_of(&named), file->id);
}

void nu_directory_remove_files(int directory, const char *prefix)
{
	int fd = openat(directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *list = fd < 0 ? NULL : fdopendir(fd);

	if (!list) {
		if (fd >= 0)
			close(fd);
		return;
	}
	for (struct dirent *entry; (entry = readdir(list));)
		if (strncmp(entry->d_name, prefix, strlen(prefix)) == 0)
			unlinkat(directory, entry->d_name, 0);
	closedir(list);
}
