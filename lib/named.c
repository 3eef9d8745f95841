/*
 * named.c: a bus in a directory.
 *
 * Nobody holds a lock to create one. A creator links a file that holds only the header into
 * place; then whoever opens it reserves the rest, which is all zero. Every step can be repeated
 * by anyone, so a creator that is killed or stopped holds nobody up, and racing creators reserve
 * the memory once between them.
 */
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bus.h"
#include "os/os.h"

#define DRAFT_PREFIX "segment.draft."
#define RACED (-ESTALE) /* somebody else changed the directory: start again */

struct request {
	char path[PATH_MAX];
	struct nudge_bus_options options;
	struct header header; /* for a new bus */
	bool made_directory;
};

static int set_access(int fd, const struct nudge_bus_options *options, bool directory)
{
	mode_t mode = options->mode ? options->mode & 0666 : 0600;

	if (directory)
		mode |= (mode & 0444) >> 2;
	if (options->flags & NUDGE_BUS_GROUP && fchown(fd, (uid_t)-1, options->group))
		return -errno;
	return fchmod(fd, mode) ? -errno : 0;
}

static int open_directory(const char *path, int flags)
{
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC | flags);

	return fd < 0 ? -errno : fd;
}

/* It gets its name last, so that no other user finds it with the wrong mode or group. */
static int make_directory(struct request *request)
{
	char draft[PATH_MAX + 32];
	struct stat status;

	snprintf(draft, sizeof draft, "%s.draft.%ju", request->path, (uintmax_t)geteuid());
	if (mkdir(draft, 0700) && errno != EEXIST)
		return -errno;
	int fd = open_directory(draft, O_NOFOLLOW);

	if (fd < 0)
		return fd == -ENOENT ? RACED : fd;
	bool ours = !fstat(fd, &status) && status.st_uid == geteuid();
	int error = ours ? set_access(fd, &request->options, true) : -EACCES;

	close(fd);
	if (!error && !rename(draft, request->path))
		request->made_directory = true;
	else
		rmdir(draft);
	return error ? error : RACED;
}

static void remove_files(int directory, const char *prefix)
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

static int link_header(int directory, const struct request *request)
{
	const struct header *header = &request->header;
	char draft[64];

	snprintf(draft, sizeof draft, DRAFT_PREFIX "%" PRIx64, header->nonce);
	int fd = openat(directory, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0)
		return errno == ENOENT ? RACED : -errno;
	int error = set_access(fd, &request->options, false);

	errno = ENOSPC; /* what a short write means */
	if (!error && write(fd, header, sizeof *header) != sizeof *header)
		error = -errno;
	close(fd);
	if (!error && linkat(directory, draft, directory, SEGMENT_FILE, 0))
		error = errno == EEXIST || errno == ENOENT ? RACED : -errno;
	unlinkat(directory, draft, 0);
	return error;
}

static int open_segment(int directory, int access)
{
	int fd = openat(directory, SEGMENT_FILE, access | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	if (fd >= 0)
		return fd;
	return errno == EISDIR || errno == ELOOP || errno == ENXIO ? -EPROTO : -errno;
}

static int read_header(int fd, struct header *header, struct layout *layout)
{
	struct stat status;

	if (fstat(fd, &status))
		return -errno;
	if (!S_ISREG(status.st_mode))
		return -EPROTO;
	ssize_t size = pread(fd, header, sizeof *header, 0);

	return size < 0 ? -errno : nu_segment_check(header, (size_t)size, layout);
}

static bool still_named(int fd, int directory, const char *name)
{
	struct stat ours, named;

	return !fstat(fd, &ours) && !fstatat(directory, name, &named, 0) &&
	       ours.st_dev == named.st_dev && ours.st_ino == named.st_ino;
}

static int reserve(const struct nudge_bus *bus)
{
	/* [storage] Whoever sees READY finds the file at its full size. */
	uint32_t state = LOAD(bus->header->storage, seq_cst);
	int error = RACED;
	struct stat status;

	if (state == STORAGE_RESERVING) {
		error = nu_os_reserve(bus->file.fd, bus->layout.size);
		uint32_t verdict = error ? STORAGE_ABANDONED : STORAGE_READY;

		if (CAS(bus->header->storage, state, verdict, seq_cst)) /* [storage] */
			state = verdict;
		/* Drafts of the killed; a living creator only loses the race a little sooner. */
		remove_files(bus->file.directory, DRAFT_PREFIX);
	}
	if (state == STORAGE_ABANDONED) {
		/* One at a time, or a slow one could unlink the bus that has taken this one's
		 * place. */
		if (flock(bus->file.fd, LOCK_EX | LOCK_NB))
			return error ? error : -ENOSPC;
		if (still_named(bus->file.fd, bus->file.directory, SEGMENT_FILE) &&
		    unlinkat(bus->file.directory, SEGMENT_FILE, 0) && errno != ENOENT)
			return -errno;
		return error ? error : RACED;
	}
	if (state != STORAGE_READY)
		return -EBADMSG;
	if (fstat(bus->file.fd, &status))
		return -errno;
	return (uint64_t)status.st_size < bus->layout.size ? -ERANGE : 0;
}

static int map(int fd, struct nudge_bus **bus)
{
	struct header header;
	struct layout layout = {0};
	int error = read_header(fd, &header, &layout);

	if (error)
		return error;
	void *memory = mmap(NULL, layout.size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		return -errno;
	*bus = nu_bus_view(memory, &header, &layout);
	if (!*bus) {
		munmap(memory, layout.size);
		return -ENOMEM;
	}
	(*bus)->mapped = true;
	return 0;
}

/* Takes over both fds of @file. */
static int attach(const char *path, struct lock_file file, struct nudge_bus **result)
{
	struct nudge_bus *bus = NULL;
	char segment[PATH_MAX + sizeof SEGMENT_FILE];
	int error = map(file.fd, &bus);

	if (!bus) {
		nu_lock_file_close(file.fd);
		close(file.directory);
		return error;
	}
	bus->file = file;
	error = reserve(bus);
	if (!error) {
		snprintf(segment, sizeof segment, "%s/" SEGMENT_FILE, path);
		bus->fifos = calloc(bus->limits.members, sizeof *bus->fifos);
		bus->segment_path = realpath(segment, NULL); /* daemons change directory */
		if (!bus->fifos || !bus->segment_path)
			error = errno == ENOENT ? RACED : -errno;
	}
	if (error)
		nudge_bus_close(bus);
	else
		*result = bus;
	return error;
}

static int try_open(struct request *request, struct nudge_bus **bus)
{
	bool may_create = !(request->options.flags & NUDGE_BUS_EXISTING);
	int directory = open_directory(request->path, 0);

	if (directory < 0)
		return directory == -ENOENT && may_create ? make_directory(request) : directory;
	int fd = open_segment(directory, O_RDWR);

	if (fd == -ENOENT && may_create) {
		int error = link_header(directory, request);

		fd = error ? error : open_segment(directory, O_RDWR);
		if (fd == -ENOENT)
			fd = RACED;
	} else if (fd >= 0 && request->options.flags & NUDGE_BUS_EXCLUSIVE) {
		nu_lock_file_close(fd);
		fd = -EEXIST;
	}
	if (fd >= 0)
		return attach(request->path, (struct lock_file){fd, directory}, bus);
	close(directory);
	return fd;
}

int nudge_bus_open(const char *path, const struct nudge_bus_options *options,
                   struct nudge_bus **bus)
{
	const uint32_t either = NUDGE_BUS_EXISTING | NUDGE_BUS_EXCLUSIVE;
	const uint32_t allowed = either | NUDGE_BUS_GROUP | NUDGE_BUS_NO_EVENTFDS;
	struct request request = {.made_directory = false};

	if (!path || !*path || !bus)
		return -EINVAL;
	int error = nu_segment_design(options, allowed, &request.options, &request.header);
	size_t length = strlen(path);

	if (error || (request.options.flags & either) == either)
		return error ? error : -EINVAL;
	while (length > 1 && path[length - 1] == '/')
		length--;
	if (length >= sizeof request.path)
		return -ENAMETOOLONG;
	memcpy(request.path, path, length);

	/* Each lost race is another's progress. Only a dangling link loses them all. */
	error = RACED;
	for (int attempt = 0; error == RACED && attempt < 100; attempt++)
		error = try_open(&request, bus);
	if (error && request.made_directory)
		rmdir(request.path);
	return error == RACED ? -ENOENT : error;
}

static int remove_segment(int directory)
{
	struct header header;
	struct layout layout;
	int fd = open_segment(directory, O_RDONLY);

	if (fd < 0)
		return fd;
	int error = read_header(fd, &header, &layout);

	nu_lock_file_close(fd);
	if (error == -EPROTO)
		return error;
	remove_files(directory, FIFO_PREFIX);
	remove_files(directory, DRAFT_PREFIX);
	return unlinkat(directory, SEGMENT_FILE, 0) ? -errno : 0;
}

int nudge_bus_remove(const char *path)
{
	int directory = path && *path ? open_directory(path, 0) : -EINVAL;

	if (directory < 0)
		return directory;
	int error = remove_segment(directory);

	close(directory);
	if (!error)
		rmdir(path);
	return error;
}

int nudge_bus_stale(const struct nudge_bus *bus)
{
	if (!bus)
		return -EINVAL;
	return bus->segment_path && !still_named(bus->file.fd, AT_FDCWD, bus->segment_path);
}
