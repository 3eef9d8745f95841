/* layout.c: from options to limits, and from limits to a layout. */
#include "bus/layout.h"

#include "base/sized.h"
#include "bus/record.h"
#include "os/cancel.h"
#include "os/process.h"

#define KIB (UINT32_C(1) << 10)
#define MIB (UINT32_C(1) << 20)

#define FIRST_BACKLOG_BLOCKS 512 /* that a named bus has storage for from the start */

static uint32_t or_default(uint32_t value, uint64_t fallback)
{
	return value ? value : (uint32_t)min64(fallback, UINT32_MAX);
}

static size_t largest_message(const struct limits *limits)
{
	return record_message_size(NUDGE_MAX_CHANNEL, limits->max_payload);
}

/*
 * Room for every member to be owed its limit and then the largest batch, with something over for
 * headers and for savers that have stopped. If pieces pack badly, allowance.c lowers the limit in
 * time. It costs only address space until it is used, but even that is capped.
 */
static uint64_t default_backlog_size(const struct limits *limits)
{
	uint64_t owed = (uint64_t)limits->backlog_limit + limits->max_batch;
	uint64_t each = owed + owed / 8 + 2 * BLOCK_SIZE;
	uint64_t plenty = min64(1024 * MIB, SIZE_MAX / 32);

	return min64((limits->members + UINT64_C(4)) * each, max64(plenty, 3 * each));
}

static struct limits with_defaults(const struct nudge_bus_options *options)
{
	struct limits limits = {
		.members = or_default(options->members, 256),
		.subscriptions = or_default(options->subscriptions, 10000),
		.max_payload = or_default(options->max_payload, 64 * KIB),
		.max_batch = or_default(options->max_batch, MIB),
		.queue_size = or_default(options->queue_size, 4 * MIB),
		.backlog_limit = or_default(options->backlog_limit, MIB),
	};

	limits.max_batch = max64(limits.max_batch, largest_message(&limits));
	limits.backlog_size = or_default(options->backlog_size, default_backlog_size(&limits));
	return limits;
}

static bool within(uint64_t value, uint64_t least, uint64_t most)
{
	return least <= value && value <= most;
}

/* These bounds keep the log's pools under 1 GiB, which is all that a log entry can address. */
static bool are_in_range(const struct limits *limits)
{
	return within(limits->members, 1, MAX_MEMBERS) && within(limits->subscriptions, 1, MIB) &&
	       within(limits->max_payload, 1, MIB) &&
	       within(limits->max_batch, largest_message(limits), MAX_BATCH) &&
	       within(limits->queue_size, 2 * BLOCK_SIZE, 128 * MIB) && limits->backlog_limit &&
	       limits->backlog_size >= BLOCK_SIZE;
}

static bool queues_are_in_range(const struct queue_limits *limits)
{
	return limits->queues <= MAX_QUEUES && limits->queue_jobs <= MIB && limits->max_job <= MIB;
}

static uint32_t log2_up(uint64_t n)
{
	uint32_t shift = 0;

	while (UINT64_C(1) << shift < n)
		shift++;
	return shift;
}

/* Sets aside @size bytes at @end, and returns where they start. */
static size_t append(uint64_t *end, uint64_t size, uint64_t alignment)
{
	uint64_t start = round_up(*end, alignment);

	*end = start + size;
	return start;
}

/*
 * All of the queues but their cells, which come last because most of them are never touched. The
 * header has 0 for a default, so the defaults here are part of the format.
 */
static void lay_out_queues(const struct queue_limits *limits, struct layout *layout, uint64_t *end)
{
	uint64_t queues = layout->queues = or_default(limits->queues, 8);

	layout->queue_cells = 1u << log2_up(or_default(limits->queue_jobs, 1024));
	layout->max_job = or_default(limits->max_job, KIB);
	layout->cell_size = round_up(sizeof(struct cell) + layout->max_job + 1, 2 * LINE);
	layout->queue_heads = append(end, queues * sizeof(struct queue_head), 2 * LINE);
	layout->crews = append(end, queues * CREW_BITMAPS * layout->bitmap_size, 2 * LINE);
	layout->cell_words = append(end, queues * layout->queue_cells * sizeof(shared64), 2 * LINE);
}

static int lay_out(const struct header *header, struct layout *layout)
{
	const struct limits *limits = &header->limits;
	const uint64_t bits_per_subscription = 13, typical_record = 128;
	uint64_t rows = limits->subscriptions * bits_per_subscription, end = sizeof(struct header);

	layout->words = divide_up(limits->members, 64);
	layout->key_rows = 1u << log2_up(max64(rows / REGIONS, 16));
	layout->parent_rows = max64(layout->key_rows / 8, 16);
	/* The log keeps an entry back for each member's commit, and most must be left over. */
	layout->log_shift =
		log2_up(max64(limits->queue_size / typical_record, 4 * limits->members));
	layout->max_record = sizeof(struct record) + round_up(limits->max_batch, 8);
	/* Each member may keep a small block locked, and then the queue must still be there. */
	layout->small_blocks = limits->queue_size / BLOCK_SIZE + limits->members;
	layout->span_blocks =
		layout->max_record > BLOCK_SIZE ? divide_up(layout->max_record, BLOCK_SIZE) : 0;
	layout->backlog_blocks = limits->backlog_size / BLOCK_SIZE;
	layout->bitmap_size = round_up(layout->words * sizeof(shared64), 2 * LINE);

	uint64_t blocks =
		layout->small_blocks + LARGE_SPANS * layout->span_blocks + layout->backlog_blocks;
	uint64_t row_size = layout->words * sizeof(shared64);
	uint64_t region_size = row_size * (layout->key_rows + layout->parent_rows);
	uint64_t later_blocks =
		max64(layout->backlog_blocks, FIRST_BACKLOG_BLOCKS) - FIRST_BACKLOG_BLOCKS;

	layout->slots = append(&end, limits->members * sizeof(struct slot), 2 * LINE);
	layout->bitmaps = append(&end, BITMAPS * layout->bitmap_size, 2 * LINE);
	layout->allowances = append(&end, limits->members * sizeof(shared64), 2 * LINE);
	layout->log = append(&end, sizeof(shared64) << layout->log_shift, 2 * LINE);
	layout->labels = append(&end, blocks * sizeof(struct label), 2 * LINE);
	layout->readers = append(&end, layout->backlog_blocks * row_size, 2 * LINE);
	layout->filter = append(&end, REGIONS * region_size, 2 * LINE);
	lay_out_queues(&header->queue_limits, layout, &end);
	layout->blocks = append(&end, blocks * BLOCK_SIZE, 4 * KIB);
	layout->reserved = end - later_blocks * BLOCK_SIZE;
	layout->cells = append(
		&end, (uint64_t)layout->queues * layout->queue_cells * layout->cell_size, 4 * KIB);
	layout->size = end;
	return layout->size == end ? 0 : -ENOMEM; /* a 32-bit size_t may not hold it */
}

int nu_layout_new_header(const struct nudge_bus_options *given, uint32_t allowed_flags,
                         struct nudge_bus_options *options, struct header *header)
{
	int error = sized_read(options, sizeof *options, given);

	if (error)
		return error;
	DEFER_CANCELLATION();

	nu_process_start();
	*header = (struct header){
		.version = SEGMENT_VERSION,
		.limits = with_defaults(options),
		.pid_space = nu_process_pid_space(),
		.given_to_group = options->flags & NUDGE_BUS_GROUP,
		.queue_limits = {options->queues, options->queue_jobs, options->max_job},
	};
	memcpy(header->magic, SEGMENT_MAGIC, sizeof header->magic);
	if (options->flags & ~allowed_flags || options->mode & ~0777u || options->reserved ||
	    !are_in_range(&header->limits) || !queues_are_in_range(&header->queue_limits))
		return -EINVAL;
	return nu_process_random(&header->nonce);
}

int nu_layout_from_header(const struct header *header, size_t size, struct layout *layout)
{
	if (memcmp(header->magic, SEGMENT_MAGIC, min64(size, sizeof header->magic)) != 0)
		return -EPROTO;
	if (size >= offsetof(struct header, limits) && header->version != SEGMENT_VERSION)
		return -EPROTONOSUPPORT;
	if (size < sizeof *header)
		return -ERANGE;
	if (!are_in_range(&header->limits) || !queues_are_in_range(&header->queue_limits) ||
	    header->doorbells > DOORBELLS_PIPE)
		return -EBADMSG;
	return lay_out(header, layout);
}
