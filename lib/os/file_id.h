/* file_id.h: telling whether two fds or names are of the same file. */
#ifndef NUDGE_OS_FILE_ID_H
#define NUDGE_OS_FILE_ID_H

#include <stdbool.h>
#include <sys/stat.h>

struct file_id {
	dev_t device;
	ino_t inode;
};

static inline struct file_id file_id_of(const struct stat *status)
{
	return (struct file_id){status->st_dev, status->st_ino};
}

static inline bool file_id_equal(struct file_id a, struct file_id b)
{
	return a.device == b.device && a.inode == b.inode;
}

#endif
