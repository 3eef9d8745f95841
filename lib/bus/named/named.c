/* named.c: the calls on a bus that lives in a directory. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bus/named/directory.h"
#include "bus/named/privacy.h"
#include "bus/named/storage.h"
#include "bus/named/upgrade.h"
#include "os/cancel.h"
#include "os/files.h"
#include "os/lifeline.h"
#include "os/process.h"

/* Each lost race is another's progress. Only a dangling link loses them all. */
#define MAX_ATTEMPTS 100

/* One call of nudge_bus_open(), which may take several attempts. */
struct request {
	char path[PATH_MAX];
	struct nudge_bus_options options;
	struct header header; /* for the bus, if we are to create it */
	bool made_directory;
};

static int create_segment(const struct request *request, struct nudge_bus *bus)
{
	struct header header = request->header;
	int error = nu_privacy_check(request->path, &request->options, bus->directory.number,
	                             NO_SEGMENT_YET);

	if (!request->options.backlog_size)
		nu_storage_fit_backlog(bus->directory, &header);
	if (!error)
		error = nu_storage_create(bus->directory, &header, &request->options);
	if (!error)
		error = nu_storage_open(&bus->file, bus->directory, O_RDWR);
	return error == -ENOENT ? RACED : error;
}

/*
 * This comes before the open for writing, which another converter would take for a user's. If the
 * segment cannot be opened it returns 0, and leaves the error to that later open.
 */
static int upgrade_if_due(const struct request *request, struct fd directory)
{
	struct lock_file file = {0};
	int error = 0;

	if (!nu_storage_open(&file, directory, O_RDONLY) && nu_upgrade_is_due(file.fd.number)) {
		error = request->options.flags & NUDGE_BUS_EXCLUSIVE
		                ? -EEXIST
		                : nu_privacy_check(request->path, &request->options,
		                                   directory.number, file.fd.number);
		if (!error)
			error = nu_upgrade_bus(&file);
	}
	nu_lifeline_close_file(&file);
	return error;
}

/* Gives @bus its fds, creating whatever is missing. */
static int open_files(struct request *request, struct nudge_bus *bus)
{
	bool may_create = !(request->options.flags & NUDGE_BUS_EXISTING);
	int error = nu_directory_open(&bus->directory, request->path);

	if (error == -ENOENT && may_create) {
		error = nu_directory_make(request->path, &request->options);
		request->made_directory |= !error;
		return error ? error : RACED; /* the next attempt opens it */
	}
	if (error)
		return error;
	if (nu_files_is_remote(bus->directory.number))
		return -ENODEV;
	/* This fd is taken first, so that a process that runs out of them has not made a bus. */
	error = nu_fifo_cache_begin(&bus->fifos, bus->directory);
	if (!error)
		error = upgrade_if_due(request, bus->directory);
	if (!error)
		error = nu_storage_open(&bus->file, bus->directory, O_RDWR);
	if (error == -ENOENT && may_create)
		error = create_segment(request, bus);
	else if (!error && request->options.flags & NUDGE_BUS_EXCLUSIVE)
		error = -EEXIST;
	if (error)
		return error;
	return nu_privacy_check(request->path, &request->options, bus->directory.number,
	                        bus->file.fd.number);
}

static struct file_id current_root(void)
{
	struct stat root = {0};

	stat("/", &root);
	return file_id_of(&root);
}

/* Notes where the bus is, for nudge_bus_stale(). Daemons change directory, and root too. */
static int note_path(struct nudge_bus *bus, const char *path)
{
	char segment[PATH_MAX + sizeof SEGMENT_FILE];

	snprintf(segment, sizeof segment, "%s/" SEGMENT_FILE, path);
	bus->root = current_root();
	bus->segment_path = realpath(segment, NULL);
	/* A relative path can lead where the absolute one is closed to us. */
	if (!bus->segment_path && errno == EACCES)
		bus->segment_path = strdup("");
	return bus->segment_path ? 0 : errno == ENOENT ? RACED : -errno;
}

static int try_open(struct request *request, struct nudge_bus **result)
{
	struct nudge_bus *bus = nu_bus_allocate();
	int error = bus ? open_files(request, bus) : -ENOMEM;

	if (!error)
		error = nu_storage_map(bus);
	/* 1.0.0 has made the bus since we looked for one to convert. */
	if (error == -EPROTONOSUPPORT && fd_exists(bus->file.fd) &&
	    nu_upgrade_is_due(bus->file.fd.number))
		error = RACED;
	/* Another creator's unfinished bus was too long for our RLIMIT_FSIZE. Ours may fit. */
	if (error == -EFBIG && bus->mapped && bus->nonce != request->header.nonce)
		error = RACED;
	if (!error)
		error = note_path(bus, request->path);
	if (!error)
		error = nu_fifo_cache_allocate(&bus->fifos, bus->limits.members);
	/* systemd-tmpfiles deletes what looks old in /tmp, but leaves a locked directory alone. */
	if (!error)
		flock(bus->directory.number, LOCK_SH | LOCK_NB);
	return nu_bus_finish(bus, error, result);
}

static int read_request(const char *path, const struct nudge_bus_options *options,
                        struct request *request)
{
	const uint32_t either = NUDGE_BUS_EXISTING | NUDGE_BUS_EXCLUSIVE;
	const uint32_t allowed = either | NUDGE_BUS_GROUP | NUDGE_BUS_NO_EVENTFDS;
	int error = nu_layout_new_header(options, allowed, &request->options, &request->header);
	size_t length = strlen(path);

	if (error)
		return error;
	if ((request->options.flags & either) == either)
		return -EINVAL;
	/* To chown() this one means "leave the group as it is". */
	if (request->options.flags & NUDGE_BUS_GROUP && request->options.group == (gid_t)-1)
		return -EINVAL;
	/* A slash at the end would put the directory's draft inside it. */
	while (length > 1 && path[length - 1] == '/')
		length--;
	if (length >= sizeof request->path)
		return -ENAMETOOLONG;
	memcpy(request->path, path, length);
	request->path[length] = '\0';
	return 0;
}

int nudge_bus_open(const char *path, const struct nudge_bus_options *options,
                   struct nudge_bus **bus)
{
	struct request request = {.made_directory = false};
	int error = path && *path && bus ? read_request(path, options, &request) : -EINVAL;

	if (error)
		return error;
	DEFER_CANCELLATION();

	nu_fd_new_brand();
	error = RACED;
	for (int attempt = 0; error == RACED && attempt < MAX_ATTEMPTS; attempt++)
		error = try_open(&request, bus);
	if (error && request.made_directory)
		rmdir(request.path);
	return error == RACED ? -ENOENT : error;
}

/* A bus that is damaged or of another version may be removed. Some other file may not. */
static int check_removable(struct fd directory, uint32_t *jobs)
{
	struct lock_file file = {0};
	int error = nu_storage_open(&file, directory, O_RDONLY);

	if (!error && nu_storage_is_foreign(file.fd.number))
		error = -EPROTO;
	if (!error)
		*jobs = nu_storage_count_jobs(file.fd.number);
	nu_lifeline_close_file(&file);
	return error;
}

/* The segment goes last, so that a remover that is killed leaves a bus that can be removed. */
static int remove_files(int directory)
{
	nu_directory_remove_files(directory, FIFO_PREFIX);
	nu_directory_remove_files(directory, DRAFT_PREFIX);
	return unlinkat(directory, SEGMENT_FILE, 0) ? -errno : 0;
}

int nudge_bus_remove(const char *path)
{
	struct fd directory = NO_FD;
	uint32_t jobs = 0;

	if (!path || !*path)
		return -EINVAL;
	DEFER_CANCELLATION();

	nu_process_start();
	int error = nu_directory_open(&directory, path);

	if (!error)
		error = check_removable(directory, &jobs);
	if (!error)
		error = remove_files(directory.number);
	nu_fd_close(&directory);
	if (!error)
		rmdir(path);
	return error ? error : (int)jobs;
}

int nudge_bus_stale(const struct nudge_bus *bus)
{
	struct stat segment;

	if (!bus || !bus_is_named(bus))
		return bus ? 0 : -EINVAL;
	if (fstat(nu_fd_check(bus->file.fd), &segment))
		return -errno;
	if (segment.st_nlink == 0)
		return 1;
	int there_or_error = -EACCES; /* stays so while we cannot look */

	if (*bus->segment_path && file_id_equal(current_root(), bus->root))
		there_or_error = nu_directory_leads_to(AT_FDCWD, bus->segment_path, &bus->file);
	/* After chroot or setuid the path says nothing, but the directory that we hold may. */
	if (there_or_error == -EACCES)
		there_or_error = nu_directory_leads_to(nu_fd_check(bus->directory), SEGMENT_FILE,
		                                       &bus->file);
	if (there_or_error == -EACCES)
		return 0;
	return there_or_error < 0 ? there_or_error : !there_or_error;
}
