/* storage.c: creating, opening and mapping the segment's file. */
#include "bus/named/storage.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "bus/named/directory.h"
#include "os/cancel.h"
#include "os/files.h"
#include "os/locks.h"

/* Whether the file of @fd can be locked and mapped, which is better found now than by a join. */
static int check_file_system(int fd)
{
	struct flock range = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_len = 1};

	if (nu_locks_find(fd, &range))
		return -ENODEV;
	void *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (page == MAP_FAILED)
		return errno == ENOMEM ? -ENOMEM : -ENODEV;
	munmap(page, 1);
	return 0;
}

/* The bytes that are free on the file system of @fd. One that has no size, as ramfs, has no end. */
static uint64_t free_space(int fd)
{
	struct statvfs system;

	if (fstatvfs(fd, &system) || !system.f_blocks)
		return UINT64_MAX;
	return (uint64_t)system.f_bavail * system.f_frsize;
}

/* A process that makes a file longer than this gets SIGXFSZ. */
static uint64_t longest_file(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_FSIZE, &limit) || limit.rlim_cur == RLIM_INFINITY)
		return UINT64_MAX;
	return limit.rlim_cur;
}

/* Whether the segment takes at most @room bytes, or has only the backlog that every bus gets. */
static bool is_small_enough(const struct header *header, uint64_t room)
{
	struct layout layout;

	return !nu_layout_from_header(header, sizeof *header, &layout) &&
	       layout.size <= max64(room, layout.reserved);
}

void nu_storage_fit_backlog(struct fd directory, struct header *header)
{
	/* An eighth is spare, since racing openers on the BSDs may each write past the end. */
	uint64_t room = min64(free_space(directory.number) / 4 * 3, longest_file() / 8 * 7);
	uint32_t fits = 1, too_many = header->limits.backlog_size / BLOCK_SIZE + 1;

	if (is_small_enough(header, room))
		return;
	while (too_many - fits > 1) {
		uint32_t blocks = fits + (too_many - fits) / 2;

		header->limits.backlog_size = blocks * BLOCK_SIZE;
		if (is_small_enough(header, room))
			fits = blocks;
		else
			too_many = blocks;
	}
	header->limits.backlog_size = fits * BLOCK_SIZE;
}

/* A link, unlike a rename, never replaces a bus that somebody else has made. */
static int link_draft(int directory, const char *draft)
{
	if (!linkat(directory, draft, directory, SEGMENT_FILE, 0))
		return 0;
	if (errno == EEXIST || errno == ENOENT)
		return RACED;
	/* These mean a file system that has no hard links. */
	return errno == EPERM || errno == EOPNOTSUPP || errno == ENOSYS ? -ENODEV : -errno;
}

int nu_storage_create(struct fd directory, const struct header *header,
                      const struct nudge_bus_options *options)
{
	char draft[64];
	struct fd fd;

	snprintf(draft, sizeof draft, DRAFT_PREFIX "%" PRIx64, header->nonce);
	int error = nu_fd_open_at(&fd, directory, draft, O_RDWR | O_CREAT | O_EXCL);

	if (error)
		return error == -ENOENT ? RACED : error;
	error = nu_directory_set_access(fd.number, options, false);
	errno = ENOSPC; /* what a short write means, which sets no errno */
	if (!error && write(fd.number, header, sizeof *header) != sizeof *header)
		error = -errno;
	if (!error)
		error = check_file_system(fd.number);
	nu_fd_close(&fd);
	if (!error)
		error = link_draft(directory.number, draft);
	unlinkat(directory.number, draft, 0);
	return error;
}

/* It does not block, because a FIFO may have been put in the segment's place. */
int nu_storage_open(struct lock_file *file, struct fd directory, int access)
{
	int error = nu_lock_file_open(file, directory, SEGMENT_FILE, access | O_NONBLOCK);

	return error == -EISDIR || error == -ELOOP || error == -ENXIO ? -EPROTO : error;
}

int nu_storage_read_header(int fd, struct header *header, struct layout *layout)
{
	struct stat status;

	if (fstat(fd, &status))
		return -errno;
	if (!S_ISREG(status.st_mode))
		return -EPROTO;
	ssize_t size = pread(fd, header, sizeof *header, 0);

	return size < 0 ? -errno : nu_layout_from_header(header, (size_t)size, layout);
}

/* Unlinks an ABANDONED file. @error is how our own reserving went, or RACED if we did none. */
static int discard(const struct nudge_bus *bus, int error)
{
	int directory = bus->directory.number;

	/* One at a time, or a slow process could unlink the bus that has taken this one's place. */
	if (flock(bus->file.fd.number, LOCK_EX | LOCK_NB))
		return error ? error : -ENOSPC;
	if (nu_directory_leads_to(directory, SEGMENT_FILE, &bus->file) > 0 &&
	    unlinkat(directory, SEGMENT_FILE, 0) && errno != ENOENT)
		return -errno;
	return error ? error : RACED;
}

int nu_storage_grow(int fd, const struct layout *layout)
{
	struct stat status;

	if (fstat(fd, &status))
		return -errno;
	bool is_short = (uint64_t)status.st_size < layout->size;

	if (is_short && layout->size > longest_file())
		return -EFBIG;
	int error = nu_files_reserve(fd, layout->reserved);

	/* Every opener asks for the same size, so a slow one cuts nothing off a live bus. */
	if (!error && is_short && ftruncate(fd, (off_t)layout->size))
		return -errno;
	return error;
}

static int reserve(const struct nudge_bus *bus)
{
	uint32_t state = LOAD(bus->header->storage, seq_cst); /* [storage] */
	int fd = bus->file.fd.number, error = RACED;
	struct stat status;

	if (state == STORAGE_RESERVING) {
		error = nu_storage_grow(fd, &bus->layout);
		uint32_t verdict = error ? STORAGE_ABANDONED : STORAGE_READY;

		if (CAS(bus->header->storage, state, verdict, seq_cst)) /* [storage] */
			state = verdict;
		/* These are drafts of the killed, or of creators that have lost the race anyway. */
		nu_directory_remove_files(bus->directory.number, DRAFT_PREFIX);
	}
	if (state == STORAGE_ABANDONED)
		return discard(bus, error);
	if (state != STORAGE_READY)
		return -EBADMSG;
	if (fstat(fd, &status))
		return -errno;
	return (uint64_t)status.st_size < bus->layout.size ? -ERANGE : 0;
}

int nu_storage_map(struct nudge_bus *bus)
{
	struct header header;
	struct layout layout = {0};
	int fd = bus->file.fd.number, error = nu_storage_read_header(fd, &header, &layout);

	if (!error)
		error = check_file_system(fd);
	if (error)
		return error;
	void *memory = mmap(NULL, layout.size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		return -errno;
	nu_bus_set_segment(bus, memory, &header, &layout);
	bus->mapped = true;
	return reserve(bus);
}

/* Where storage cannot be had in advance, the next best is to see that there is room for it. */
static int check_room(int fd, size_t end)
{
	struct stat status;

	if (fstat(fd, &status))
		return -errno;
	uint64_t stored = (uint64_t)status.st_blocks * 512;

	return end > stored && end - stored > free_space(fd) ? -ENOSPC : 0;
}

int nu_storage_extend(const struct nudge_bus *bus, size_t end)
{
	end = min64(end, bus->layout.size);
	if (!bus_is_named(bus) || end <= bus->layout.reserved)
		return 0;
	DEFER_CANCELLATION();
	int fd = nu_fd_check(bus->file.fd);

	if (fd < 0 || !nu_lock_file_is(&bus->file, fd))
		return -EBADF;
	int error = nu_files_fill_holes(fd, bus->layout.reserved, end);

	return error == -EOPNOTSUPP ? check_room(fd, end) : error;
}
