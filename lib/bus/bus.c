/* bus.c: what the handles of every kind of bus have in common. */
#include "bus/bus.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/sized.h"
#include "os/lifeline.h"

struct nudge_bus *nu_bus_allocate(void)
{
	return calloc(1, sizeof(struct nudge_bus));
}

static struct pool pool_after(const struct pool *before, uint32_t count, uint32_t span)
{
	return (struct pool){
		.labels = before->labels + before->count,
		.data = before->data + (size_t)before->count * BLOCK_SIZE,
		.count = count,
		.span = span,
		.window = count,
	};
}

void nu_bus_set_segment(struct nudge_bus *bus, void *memory, const struct header *header,
                        const struct layout *layout)
{
	char *base = memory;

	bus->header = memory;
	bus->limits = header->limits;
	bus->nonce = header->nonce;
	bus->pid_space = header->pid_space;
	bus->layout = *layout;
	bus->slots = (void *)(base + layout->slots);
	bus->allowances = (void *)(base + layout->allowances);
	bus->readers = (void *)(base + layout->readers);
	bus->filter = (void *)(base + layout->filter);
	for (int i = 0; i < BITMAPS; i++)
		bus->bitmaps[i] = (void *)(base + layout->bitmaps + i * layout->bitmap_size);
	bus->small = (struct pool){
		.labels = (void *)(base + layout->labels),
		.data = base + layout->blocks,
		.count = layout->small_blocks,
		.span = layout->small_blocks,
		.window = header->limits.queue_size / BLOCK_SIZE,
	};
	bus->large =
		pool_after(&bus->small, LARGE_SPANS * layout->span_blocks, layout->span_blocks);
	bus->backlog = pool_after(&bus->large, layout->backlog_blocks, 1);
	bus->log = (struct log){
		.entries = (void *)(base + layout->log),
		.size = UINT64_C(1) << layout->log_shift,
		.shift = layout->log_shift,
		.max_record = layout->max_record,
		.records = bus->small.data,
		.records_size = (size_t)(bus->backlog.data - bus->small.data),
	};
}

int nu_bus_finish(struct nudge_bus *bus, int error, struct nudge_bus **result)
{
	if (error)
		nudge_bus_close(bus);
	else
		*result = bus;
	return error;
}

void nudge_bus_close(struct nudge_bus *bus)
{
	if (!bus)
		return;
	nu_doorbells_close(&bus->doorbells);
	nu_fifo_cache_close(&bus->fifos);
	nu_lifeline_close_file(&bus->file);
	nu_fd_close(&bus->directory);
	if (bus->mapped)
		munmap(bus->header, bus->layout.size);
	free(bus->segment_path);
	free(bus);
}

/* The flags that would make the same bus again, whose file has the @status if it is named. */
static uint32_t flags_of(const struct nudge_bus *bus, const struct stat *status)
{
	if (bus_is_named(bus)) {
		/* It may also have been given to a group afterwards, by chgrp. */
		bool open_to_other_group = status->st_mode & 060 && status->st_gid != getegid();

		return bus->header->given_to_group || open_to_other_group ? NUDGE_BUS_GROUP : 0;
	}
	if (bus->doorbells.kind == DOORBELLS_PIPE)
		return NUDGE_BUS_PIPES;
	return bus->doorbells.kind == DOORBELLS_NONE ? NUDGE_BUS_NO_EVENTFDS : 0;
}

int nudge_bus_limits(const struct nudge_bus *bus, struct nudge_bus_options *limits)
{
	struct stat status = {0};

	if (!bus)
		return -EINVAL;
	if (bus_is_named(bus) && fstat(nu_fd_check(bus->file.fd), &status))
		return -errno;
	struct nudge_bus_options ours = {
		.flags = flags_of(bus, &status),
		.members = bus->limits.members,
		.subscriptions = bus->limits.subscriptions,
		.max_payload = bus->limits.max_payload,
		.max_batch = bus->limits.max_batch,
		.queue_size = bus->limits.queue_size,
		.backlog_limit = bus->limits.backlog_limit,
		.backlog_size = bus->limits.backlog_size,
		.mode = status.st_mode & 0666,
		.group = status.st_gid,
		.queues = bus->layout.queues,
		.queue_jobs = bus->layout.queue_cells,
		.max_job = bus->layout.max_job,
	};

	return sized_write(limits, &ours, sizeof ours);
}
