/* lock_file.c: opening a lock file, and knowing it again. */
#include "os/lock_file.h"

#include <errno.h>
#include <fcntl.h>

#include "os/files.h"
#include "os/locks.h"

static int note_id(struct lock_file *file)
{
	struct stat status;

	if (fstat(file->fd.number, &status))
		return -errno;
	file->id = file_id_of(&status);
	return 0;
}

int nu_lock_file_create(struct lock_file *file)
{
	int error = nu_fd_adopt(&file->fd, nu_files_make_unnamed());

	return error ? error : note_id(file);
}

int nu_lock_file_copy(struct lock_file *file, const struct lock_file *origin)
{
	int error = nu_fd_copy(&file->fd, origin->fd);

	return error ? error : note_id(file);
}

int nu_lock_file_open(struct lock_file *file, struct fd directory, const char *name, int flags)
{
	int error = nu_fd_open_at(&file->fd, directory, name, flags);

	file->directory = directory;
	file->name = name;
	return error ? error : note_id(file);
}

bool nu_lock_file_is(const struct lock_file *file, int fd)
{
	struct stat status;

	return !fstat(fd, &status) && file_id_equal(file_id_of(&status), file->id);
}

int nu_lock_file_reopen(const struct lock_file *file, struct fd *fd)
{
	int error = nu_fd_adopt(fd, nu_locks_reopen(file->fd.number));

	/* Without /proc there is only the name, which may lead to another file by now. */
	if (error && nu_fd_check(file->directory) >= 0) {
		int number = openat(file->directory.number, file->name,
		                    O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

		error = nu_fd_adopt(fd, number < 0 ? -errno : number);
	}
	if (error || nu_lock_file_is(file, fd->number))
		return error;
	nu_fd_close(fd);
	return -ENOENT;
}
