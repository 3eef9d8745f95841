/*
 * family.c: the buses that a family of processes inherits over fork. An anonymous one is in memory
 * that we map, and a placed one in the host's.
 */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "bus/bus.h"
#include "os/cancel.h"
#include "os/platform.h"
#include "os/process.h"

#define FAMILY_FLAGS (NUDGE_BUS_NO_EVENTFDS | NUDGE_BUS_PIPES)

/* Fills in a new bus's @header and @layout. Its doorbells stay DOORBELLS_NONE unless set here. */
static int design(const struct nudge_bus_options *given, struct header *header,
                  struct layout *layout)
{
	struct nudge_bus_options options;
	int error = nu_layout_new_header(given, FAMILY_FLAGS, &options, header);

	if (error)
		return error;
	if (options.flags & NUDGE_BUS_PIPES)
		header->doorbells = DOORBELLS_PIPE;
	else if (!(options.flags & NUDGE_BUS_NO_EVENTFDS) && HAVE_EVENTFD)
		header->doorbells = DOORBELLS_EVENTFD;
	STORE(header->storage, STORAGE_READY, relaxed); /* this header is still private */
	return nu_layout_from_header(header, sizeof *header, layout);
}

static int make_fds(struct nudge_bus *bus, enum doorbell_kind kind)
{
	DEFER_CANCELLATION();

	nu_fd_new_brand();
	int error = nu_lock_file_create(&bus->file);

	return error ? error : nu_doorbells_make(&bus->doorbells, kind, bus->limits.members);
}

static int copy_fds(struct nudge_bus *bus, const struct nudge_bus *origin)
{
	DEFER_CANCELLATION();

	nu_fd_new_brand();
	int error = nu_lock_file_copy(&bus->file, &origin->file);

	return error ? error : nu_doorbells_copy(&bus->doorbells, &origin->doorbells);
}

/* Makes the handle of a new bus. It writes nothing to @memory, so a failure changes nothing. */
static int make_handle(void *memory, const struct header *header, const struct layout *layout,
                       struct nudge_bus **result)
{
	struct nudge_bus *bus = nu_bus_allocate();

	if (!bus)
		return -ENOMEM;
	nu_bus_set_segment(bus, memory, header, layout);
	return nu_bus_finish(bus, make_fds(bus, header->doorbells), result);
}

int nudge_bus_create(const struct nudge_bus_options *options, struct nudge_bus **bus)
{
	struct header header;
	struct layout layout;
	int error = bus ? design(options, &header, &layout) : -EINVAL;

	if (error)
		return error;
	void *memory =
		mmap(NULL, layout.size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		return -errno;
	memcpy(memory, &header, sizeof header);
	error = make_handle(memory, &header, &layout, bus);
	if (error)
		munmap(memory, layout.size);
	else
		(*bus)->mapped = true;
	return error;
}

int nudge_bus_size(const struct nudge_bus_options *given, size_t *size)
{
	const uint32_t any_flags =
		FAMILY_FLAGS | NUDGE_BUS_EXISTING | NUDGE_BUS_EXCLUSIVE | NUDGE_BUS_GROUP;
	struct nudge_bus_options options;
	struct header header;
	struct layout layout;
	int error = size ? nu_layout_new_header(given, any_flags, &options, &header) : -EINVAL;

	if (!error)
		error = nu_layout_from_header(&header, sizeof header, &layout);
	if (!error)
		*size = layout.size;
	return error;
}

static bool is_aligned(const void *memory)
{
	return memory && (uintptr_t)memory % LINE == 0;
}

int nudge_bus_place(void *memory, size_t size, const struct nudge_bus_options *options,
                    struct nudge_bus **bus)
{
	struct header header;
	struct layout layout;
	int error = bus && is_aligned(memory) ? design(options, &header, &layout) : -EINVAL;

	if (!error)
		error = size < layout.size ? -ERANGE : make_handle(memory, &header, &layout, bus);
	if (error)
		return error;
	memset(memory, 0, layout.blocks); /* the blocks cost nothing until they are touched */
	memcpy(memory, &header, sizeof header);
	return 0;
}

int nudge_bus_attach(void *memory, size_t size, const struct nudge_bus *origin,
                     struct nudge_bus **result)
{
	struct header header = {0};
	struct layout layout;

	if (!result || !is_aligned(memory))
		return -EINVAL;
	nu_process_start();
	RACY_BEGIN();
	memcpy(&header, memory, min64(size, sizeof header));
	RACY_END();
	int error = nu_layout_from_header(&header, size, &layout);

	if (error)
		return error;
	if (size < layout.size)
		return -ERANGE;
	if (!origin && header.doorbells != DOORBELLS_NONE)
		return -ENOTSUP;
	if (origin &&
	    (origin->nonce != header.nonce || origin->limits.members != header.limits.members))
		return -EINVAL;
	struct nudge_bus *bus = nu_bus_allocate();

	if (!bus)
		return -ENOMEM;
	nu_bus_set_segment(bus, memory, &header, &layout);
	/* With no fds to copy the handle has none, and its members' tickets are their pids. */
	if (origin && bus_has_lifelines(origin))
		error = copy_fds(bus, origin);
	return nu_bus_finish(bus, error, result);
}
