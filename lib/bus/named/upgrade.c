/* upgrade.c: finding out whether a bus of format 1 is in use, and the steps that convert it. */
#include "bus/named/upgrade.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bus/named/directory.h"
#include "bus/named/format1.h"
#include "bus/named/storage.h"
#include "os/files.h"
#include "os/fork.h"
#include "os/lifeline.h"
#include "os/locks.h"
#include "os/process.h"

/*
 * The version word during a conversion. Each closing has a random number of its own, so that a
 * slow converter does not take a later closing for the one after which it looked.
 */
#define SEALING 0xc5000000u
#define DESERTED 0xcd000000u
#define CLOSED 0xcc000000u
#define CLOSING_NUMBER 0x00ffffffu

/* To 1.0.0 this slot is being claimed by pid 1, which never dies. */
#define SEALED (FIELD_PUT(1, FORMAT1_STATE) | FIELD_PUT(1, FORMAT1_NO_LOCK) | 1)

#define LAP_SHIFT 32 /* in an entry of the log: see channel/log.h */

#define IMPOSSIBLE_POSITION (UINT64_C(1) << 60) /* only a damaged bus gets this far */

/* A converter locks this byte while it has the file open for writing. Lifelines lie below it. */
#define MARK (INT64_C(1) << 62)

#define MAX_STEPS 100 /* a conversion takes three, and the rest are for races */
#define GRACE_NAPS 20 /* for an opener that has been refused to close the file */

/* What a look for users finds. */
enum use {
	IN_USE,
	NO_MEMBER, /* but there may be a handle */
	UNUSED
};

/* One step of a conversion. */
struct step {
	const struct lock_file *file;
	struct format1_header seen; /* the checked copy from which the step starts */
	struct header header;       /* of the new segment */
	struct layout layout;
	uint64_t offset; /* that the new segment has, or should get */

	/* Only while the step writes. */
	struct lock_file writable;
	struct format1_segment *old;
};

static bool is_closed(uint32_t version)
{
	return (version & ~CLOSING_NUMBER) == CLOSED;
}

static bool is_unfinished(uint32_t storage)
{
	return storage == STORAGE_RESERVING || storage == STORAGE_ABANDONED;
}

static bool read_if_due(int fd, struct format1_header *old)
{
	memset(old, 0, sizeof *old);
	if (pread(fd, old, sizeof *old, 0) < 0 ||
	    memcmp(old->magic, SEGMENT_MAGIC, sizeof old->magic) != 0)
		return false;
	uint32_t version = old->version;

	return version == 1 || is_closed(version) || version == SEALING || version == DESERTED;
}

bool nu_upgrade_is_due(int fd)
{
	struct format1_header old;

	return read_if_due(fd, &old);
}

/* Whether another converter has changed the version word since @step read it. */
static bool is_overtaken(const struct step *step)
{
	struct format1_header now;

	return !read_if_due(step->file->fd.number, &now) || now.version != step->seen.version;
}

static size_t slot_offset(uint32_t index)
{
	return offsetof(struct format1_segment, slots) + index * sizeof(struct format1_slot);
}

static size_t slots_end(const struct step *step)
{
	return slot_offset(step->seen.limits.members);
}

/* == Looking for users == */

/* Returns 1 if some of the @length bytes from @start are locked, 0 if none is, or an error. */
static int is_locked(const struct step *step, off_t start, off_t length)
{
	struct flock range = {
		.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = start, .l_len = length};
	int error = nu_locks_find(step->file->fd.number, &range);

	return error ? error : range.l_type != F_UNLCK;
}

/* An error from is_locked() counts as a yes. */
static bool may_have_lifelines(const struct step *step)
{
	return !nu_locks_outlast_fds(step->file->fd.number) || is_locked(step, 0, MARK);
}

static bool is_taken(uint64_t owner)
{
	return FIELD_GET(owner, FORMAT1_STATE) && owner != SEALED;
}

/* A handle holds no lock, so without a lease only members can be found. */
static enum use look_for_members(const struct step *step)
{
	uint32_t used = min64(step->seen.slots_used, step->seen.limits.members);
	uint64_t owner;

	for (uint32_t i = 0; i < used; i++)
		if (pread(step->file->fd.number, &owner, sizeof owner, (off_t)slot_offset(i)) !=
		            sizeof owner ||
		    (is_taken(owner) && FIELD_GET(owner, FORMAT1_NO_LOCK)))
			return IN_USE;
	return may_have_lifelines(step) ? IN_USE : NO_MEMBER;
}

/*
 * Every user has the file open for writing, and a lease tells whether anybody has. Another
 * converter that is writing hides the answer, so we wait while MARK is locked. If that lasts too
 * long, or the system has no leases, we look for members instead. If we merely lack the right to a
 * lease we say IN_USE, and leave the conversion to the file's owner.
 */
static enum use look_for_users(const struct step *step)
{
	for (int naps = 0, unmarked_naps = 0; naps < PATIENT_NAPS; naps++, usleep(NAP)) {
		int writers = nu_locks_has_writers(step->file->fd.number); /* [upgrade] */

		if (writers == -EACCES)
			return IN_USE;
		if (writers < 0)
			break;
		if (!writers)
			return UNUSED;
		unmarked_naps = is_locked(step, MARK, 1) > 0 ? 0 : unmarked_naps + 1;
		if (unmarked_naps > GRACE_NAPS || is_overtaken(step))
			return IN_USE;
	}
	return look_for_members(step);
}

/* == Writing == */

/* Both are asked now, because overlayfs may give a file a new identity when it copies it up. */
static bool is_same_file(int a, int b)
{
	struct stat first, second;

	return !fstat(a, &first) && !fstat(b, &second) &&
	       file_id_equal(file_id_of(&first), file_id_of(&second));
}

static int start_writing(struct step *step)
{
	nu_locks_mark(step->file->fd.number, MARK, true);
	int error = nu_storage_open(&step->writable, step->file->directory, O_RDWR);

	if (error)
		return error == -ENOENT ? RACED : error;
	if (!is_same_file(step->writable.fd.number, step->file->fd.number))
		return RACED;
	void *memory = mmap(NULL, slots_end(step), PROT_READ | PROT_WRITE, MAP_SHARED,
	                    step->writable.fd.number, 0);

	if (memory == MAP_FAILED)
		return errno == ENOMEM ? -ENOMEM : -ENODEV;
	step->old = memory;
	return 0;
}

static void stop_writing(struct step *step)
{
	if (step->old)
		munmap(step->old, slots_end(step));
	step->old = NULL;
	nu_lifeline_close_file(&step->writable);
	nu_locks_mark(step->file->fd.number, MARK, false);
}

/* If another converter has changed the word first, the next step starts from what that wrote. */
static int change_version(struct step *step, uint32_t version)
{
	uint32_t seen = step->seen.version;

	nu_fork_lock(); /* a child that kept the writable file would look like a user */
	int error = start_writing(step);

	if (!error)
		CAS(step->old->header.version, seen, version, seq_cst); /* [upgrade] */
	stop_writing(step);
	nu_fork_unlock();
	return error;
}

/* A joiner takes its lifeline before its slot, so we read the slot and then look for lifelines. */
static int seal_slots(const struct step *step)
{
	for (uint32_t i = 0; i < step->seen.limits.members; i++) {
		shared64 *word = &step->old->slots[i].owner;
		uint64_t owner = LOAD(*word, seq_cst); /* [slot] */

		do {
			if (step->seen.version != DESERTED && is_taken(owner) &&
			    (FIELD_GET(owner, FORMAT1_NO_LOCK) || may_have_lifelines(step)))
				return -EPROTONOSUPPORT;
		} while (!CAS(*word, owner, SEALED, seq_cst)); /* [slot] */
	}
	/* So that no reaper looks at the seals, where a jail hides pid 1. */
	STORE(step->old->header.slots_used, 0, seq_cst); /* [slot] */
	return 0;
}

/* Sets @word to @value if it is 0, and returns what it then has. So a live bus's words stay. */
static uint64_t set_once(shared64 *word, uint64_t value)
{
	uint64_t found = 0;

	return CAS(*word, found, value, seq_cst) ? value : found; /* [upgrade] */
}

/*
 * The batch at the old head may have been committed, so the log starts one further on. An entry is
 * empty if it has the lap before its position's, and laps count from 1.
 */
static void start_log(const struct step *step, struct header *header)
{
	shared64 *entries = (void *)((char *)header + step->layout.log);
	uint64_t size = UINT64_C(1) << step->layout.log_shift;
	uint64_t old_head = LOAD(step->old->header.head, seq_cst); /* [slot] */
	uint64_t start = set_once(&header->tail, old_head + 1);

	set_once(&header->head, start);
	for (uint64_t i = 0, position = start; i < size; i++, position++)
		set_once(&entries[position % size], position / size << LAP_SHIFT);
}

/* Every converter writes the same constants, so one that is late may write them again. */
static int set_up_segment(const struct step *step, uint64_t offset)
{
	struct header *header = mmap(NULL, step->layout.reserved, PROT_READ | PROT_WRITE,
	                             MAP_SHARED, step->writable.fd.number, (off_t)offset);

	if (header == MAP_FAILED)
		return -errno;
	memcpy(header, &step->header, offsetof(struct header, storage));
	header->given_to_group = step->header.given_to_group;
	start_log(step, header);
	STORE(header->storage, STORAGE_READY, seq_cst); /* [storage] */
	munmap(header, step->layout.reserved);
	return 0;
}

/*
 * The old segment's storage is given up first, so that a file system need not have room for two.
 * That is not done if a handle may have been missed, which a hole on a full tmpfs would kill.
 */
static int move_segment(const struct step *step)
{
	struct format1_header *old = &step->old->header;
	int fd = step->writable.fd.number;
	uint64_t offset = set_once(&old->offset, step->offset);

	if (offset != step->offset)
		return RACED;
	if (step->seen.version == DESERTED)
		nu_files_make_hole(fd, slots_end(step), offset);
	int error = nu_storage_grow(fd, offset, &step->layout);

	if (!error)
		error = set_up_segment(step, offset);
	if (error)
		return error;
	STORE(old->storage, FORMAT1_MOVED, seq_cst);   /* [upgrade] */
	STORE(old->version, SEGMENT_VERSION, seq_cst); /* [upgrade] */
	return 0;
}

/* == The steps == */

static int check_limits(struct step *step)
{
	step->header = (struct header){
		.version = SEGMENT_VERSION,
		.limits = step->seen.limits,
		.nonce = step->seen.nonce,
		.pid_space = step->seen.pid_space,
		.given_to_group = step->seen.given_to_group,
	};
	memcpy(step->header.magic, SEGMENT_MAGIC, sizeof step->header.magic);
	return nu_layout_from_header(&step->header, sizeof step->header, &step->layout);
}

/* The new segment goes after the file's @size, unless a converter has chosen its place already. */
static int find_offset(struct step *step, uint64_t size)
{
	const struct limits *limits = &step->seen.limits;
	uint64_t blocks = (uint64_t)limits->members + limits->queue_size / BLOCK_SIZE +
	                  limits->backlog_size / BLOCK_SIZE;

	step->offset = step->seen.offset ? step->seen.offset : round_up(size, FORMAT1_ALIGNMENT);
	if (is_unfinished(step->seen.storage))
		return step->seen.version == 1 ? 0 : -EBADMSG;
	if (size < blocks * BLOCK_SIZE)
		return -ERANGE;
	bool is_sound = step->offset % FORMAT1_ALIGNMENT == 0 && step->offset > slots_end(step) &&
	                step->offset < size + FORMAT1_ALIGNMENT;

	return is_sound ? 0 : -EBADMSG;
}

/* No open of a bus whose storage is not there yet has succeeded, so there is nothing to keep. */
static int discard_unfinished(struct step *step)
{
	uint32_t state = STORAGE_RESERVING;
	int error = start_writing(step);

	if (!error) {
		CAS(step->old->header.storage, state, STORAGE_ABANDONED, seq_cst); /* [storage] */
		/* Since we looked, it may have been finished, and even converted. */
		error = is_unfinished(state) ? nu_storage_discard(&step->writable, RACED) : RACED;
	}
	stop_writing(step);
	return error;
}

/* Whatever would make the conversion fail is found now, while 1.0.0 can still use the bus. */
static int close_bus(struct step *step)
{
	enum use use = look_for_users(step);
	uint64_t number, kept = use == UNUSED ? slots_end(step) : step->offset;

	if (use == IN_USE)
		return -EPROTONOSUPPORT;
	if (is_unfinished(step->seen.storage))
		return discard_unfinished(step);
	if (step->seen.storage != STORAGE_READY || step->seen.head >= IMPOSSIBLE_POSITION)
		return -EBADMSG;
	int error = nu_storage_check_move(step->file->fd.number, kept, step->offset, &step->layout);

	if (!error)
		error = nu_process_random(&number);
	return error ? error : change_version(step, CLOSED | (number & CLOSING_NUMBER));
}

static int look_again(struct step *step)
{
	enum use use = look_for_users(step);

	return change_version(step, use == IN_USE ? 1 : use == UNUSED ? DESERTED : SEALING);
}

static int finish(struct step *step)
{
	int error = start_writing(step);

	if (!error)
		error = seal_slots(step);
	if (!error)
		error = move_segment(step);
	stop_writing(step);
	/* A lease can show that an owner is dead when its slot cannot, or free the old storage. */
	if (error && step->seen.version == SEALING && look_for_users(step) == UNUSED)
		return change_version(step, DESERTED);
	return error;
}

static int take_step(struct step *step, uint64_t size)
{
	int error = size < FORMAT1_HEADER_SIZE ? -ERANGE : check_limits(step);

	if (!error)
		error = find_offset(step, size);
	if (error)
		return error;
	if (step->seen.version == 1)
		return close_bus(step);
	return is_closed(step->seen.version) ? look_again(step) : finish(step);
}

int nu_upgrade_bus(const struct lock_file *file)
{
	for (int steps = 0; steps < MAX_STEPS; steps++) {
		struct step step = {.file = file};
		struct stat status;

		if (!read_if_due(file->fd.number, &step.seen))
			return 0;
		/* After the header, since a bus that was READY then has its full size. */
		if (fstat(file->fd.number, &status))
			return -errno;
		int error = take_step(&step, (uint64_t)status.st_size);

		/* What went wrong may only be that another converter has got further. */
		if (error && !is_overtaken(&step))
			return error;
	}
	return -EPROTONOSUPPORT;
}
