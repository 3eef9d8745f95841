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
#include "bus/named/format1.h"
#include "os/cancel.h"
#include "os/files.h"
#include "os/locks.h"

/* Returns 0 if the file @fd can be locked and mapped, which is better found now than by a join. */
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

/* The free bytes on @fd's file system. UINT64_MAX if that is unknown or unlimited, as in ramfs. */
static uint64_t free_space(int fd)
{
	struct statvfs system;

	if (fstatvfs(fd, &system) || !system.f_blocks)
		return UINT64_MAX;
	return (uint64_t)system.f_bavail * system.f_frsize;
}

/* Gives -ENOSPC unless the file @fd could have @total bytes of storage, counting what it has. */
static int check_room(int fd, uint64_t total)
{
	struct stat status;

	if (fstat(fd, &status))
		return -errno;
	uint64_t stored = (uint64_t)status.st_blocks * 512;

	return total > stored && total - stored > free_space(fd) ? -ENOSPC : 0;
}

/* A process that makes a file longer than this gets SIGXFSZ. */
static uint64_t longest_file(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_FSIZE, &limit) || limit.rlim_cur == RLIM_INFINITY)
		return UINT64_MAX;
	return limit.rlim_cur;
}

/*
 * Whether the segment without its queues' cells takes at most @room bytes, and its file at most
 * @longest; or else its backlog is only the part that gets storage at once.
 */
static bool is_small_enough(const struct header *header, uint64_t room, uint64_t longest)
{
	struct layout layout;

	return !nu_layout_from_header(header, sizeof *header, &layout) &&
	       ((layout.cells <= room && layout.size <= longest) ||
	        layout.cells == layout.reserved);
}

void nu_storage_fit_backlog(struct fd directory, struct header *header)
{
	/* An eighth is spare, since racing openers on the BSDs may each write past the end. */
	uint64_t room = free_space(directory.number) / 4 * 3, longest = longest_file() / 8 * 7;
	uint32_t fits = 1, too_many = header->limits.backlog_size / BLOCK_SIZE + 1;

	if (is_small_enough(header, room, longest))
		return;
	while (too_many - fits > 1) {
		uint32_t blocks = fits + (too_many - fits) / 2;

		header->limits.backlog_size = blocks * BLOCK_SIZE;
		if (is_small_enough(header, room, longest))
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

/*
 * It does not block, because a FIFO may have been put in the segment's place. EAGAIN means that a
 * converter has a lease, which the kernel takes from a stopped one only after 45 seconds.
 */
int nu_storage_open(struct lock_file *file, struct fd directory, int access)
{
	for (int naps = 0; naps < PATIENT_NAPS; naps++, usleep(NAP)) {
		int error = nu_lock_file_open(file, directory, SEGMENT_FILE, access | O_NONBLOCK);

		if (error == -EISDIR || error == -ELOOP || error == -ENXIO)
			return -EPROTO;
		if (error != -EAGAIN)
			return error;
	}
	return -ETXTBSY;
}

/* Finds the @offset of the segment in its file, which is 0 unless the bus has been converted. */
static int find_segment(int fd, off_t *offset)
{
	struct format1_header old = {0};
	struct stat status;

	*offset = 0;
	if (fstat(fd, &status))
		return -errno;
	if (!S_ISREG(status.st_mode))
		return -EPROTO;
	if (pread(fd, &old, sizeof old, 0) < 0)
		return -errno;
	if (!format1_has_moved(&old))
		return 0;
	if (old.offset % FORMAT1_ALIGNMENT)
		return -EBADMSG;
	if (old.offset >= (uint64_t)status.st_size)
		return -ERANGE;
	*offset = (off_t)old.offset;
	return 0;
}

static int read_header(int fd, off_t *offset, struct header *header, struct layout *layout)
{
	int error = find_segment(fd, offset);

	if (error)
		return error;
	ssize_t size = pread(fd, header, sizeof *header, *offset);

	return size < 0 ? -errno : nu_layout_from_header(header, (size_t)size, layout);
}

bool nu_storage_is_foreign(int fd)
{
	struct header header;
	struct layout layout;
	off_t offset;

	return read_header(fd, &offset, &header, &layout) == -EPROTO && offset == 0;
}

uint32_t nu_storage_count_jobs(int fd)
{
	struct header header;
	struct layout layout = {0};
	uint64_t words[512];
	uint32_t jobs = 0;
	off_t offset;

	if (read_header(fd, &offset, &header, &layout))
		return 0;
	offset += (off_t)layout.cell_words;
	for (uint64_t left = (uint64_t)layout.queues * layout.queue_cells * sizeof *words; left;) {
		size_t size = min64(left, sizeof words);

		if (pread(fd, words, size, offset) != (ssize_t)size)
			break;
		for (size_t i = 0; i < size / sizeof *words; i++)
			jobs += (words[i] & CELL_HAS_JOB) != 0;
		offset += (off_t)size;
		left -= size;
	}
	return jobs;
}

int nu_storage_discard(const struct lock_file *file, int error)
{
	int directory = file->directory.number;

	/* One at a time, or a slow process could unlink the bus that has taken this one's place. */
	if (flock(file->fd.number, LOCK_EX | LOCK_NB))
		return error ? error : -ENOSPC;
	if (nu_directory_leads_to(directory, SEGMENT_FILE, file) > 0 &&
	    unlinkat(directory, SEGMENT_FILE, 0) && errno != ENOENT)
		return -errno;
	return error ? error : RACED;
}

int nu_storage_check_move(int fd, uint64_t kept, uint64_t offset, const struct layout *layout)
{
	if (offset + layout->size > longest_file())
		return -EFBIG;
	return check_room(fd, round_up(kept, BLOCK_SIZE) + layout->reserved);
}

int nu_storage_grow(int fd, uint64_t offset, const struct layout *layout)
{
	uint64_t end = offset + layout->size;
	struct stat status;

	if (fstat(fd, &status))
		return -errno;
	bool is_short = (uint64_t)status.st_size < end;

	if (is_short && end > longest_file())
		return -EFBIG;
	int error = nu_files_reserve(fd, (off_t)offset, (off_t)(offset + layout->reserved));

	/* Every opener asks for the same size, so a slow one cuts nothing off a live bus. */
	if (!error && is_short && ftruncate(fd, (off_t)end))
		return -errno;
	return error;
}

/* Grows the file unless another opener has settled the header's `storage`, then acts on that. */
static int reserve(const struct nudge_bus *bus, uint64_t offset)
{
	uint32_t state = LOAD(bus->header->storage, seq_cst); /* [storage] */
	int fd = bus->file.fd.number, error = RACED;
	struct stat status;

	if (state == STORAGE_RESERVING) {
		error = nu_storage_grow(fd, offset, &bus->layout);
		uint32_t verdict = error ? STORAGE_ABANDONED : STORAGE_READY;

		if (CAS(bus->header->storage, state, verdict, seq_cst)) /* [storage] */
			state = verdict;
		/* Any drafts are of creators that were killed, or have lost the race anyway. */
		nu_directory_remove_files(bus->directory.number, DRAFT_PREFIX);
	}
	if (state == STORAGE_ABANDONED)
		return nu_storage_discard(&bus->file, error);
	if (state != STORAGE_READY)
		return -EBADMSG;
	if (fstat(fd, &status))
		return -errno;
	return (uint64_t)status.st_size < offset + bus->layout.size ? -ERANGE : 0;
}

int nu_storage_map(struct nudge_bus *bus)
{
	struct header header;
	struct layout layout = {0};
	off_t offset;
	int fd = bus->file.fd.number, error = read_header(fd, &offset, &header, &layout);

	if (!error)
		error = check_file_system(fd);
	if (error)
		return error;
	void *memory = mmap(NULL, layout.size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset);

	if (memory == MAP_FAILED)
		return -errno;
	nu_bus_set_segment(bus, memory, &header, &layout);
	bus->mapped = true;
	return reserve(bus, (uint64_t)offset);
}

int nu_storage_fill(const struct nudge_bus *bus, size_t start, size_t end)
{
	if (!bus_is_named(bus) || end <= start)
		return 0;
	DEFER_CANCELLATION();
	int fd = nu_fd_check(bus->file.fd);

	if (fd < 0 || !nu_lock_file_is(&bus->file, fd))
		return -EBADF;
	off_t offset;
	int error = find_segment(fd, &offset);

	if (!error)
		error = nu_files_fill_holes(fd, offset + (off_t)start, offset + (off_t)end);
	/* Where storage cannot be had in advance, the next best is to see that there is room. */
	if (error != -EOPNOTSUPP)
		return error;
	if (start == bus->layout.reserved && end <= bus->layout.cells)
		return check_room(fd, offset + end);
	return end - start > free_space(fd) ? -ENOSPC : 0;
}

int nu_storage_extend(const struct nudge_bus *bus, size_t end)
{
	return nu_storage_fill(bus, bus->layout.reserved, min64(end, bus->layout.size));
}
