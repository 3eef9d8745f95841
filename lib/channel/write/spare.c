/*
 * spare.c: reusing the backlog's spent blocks, and adding more when none is spent.
 *
 * A slot's `open_block` and the header's `next_spare` are only hints at where to look, and so are
 * relaxed. A block is judged again once it is locked.
 */
#include "channel/write/spare.h"

#include "bus/named/storage.h"
#include "channel/backlog.h"

/* The backlog grows by an eighth, within these bounds: a step takes the kernel time to allocate. */
#define LEAST_GROWTH 16
#define MOST_GROWTH 256

static bool lock(const struct seat *seat, uint32_t block)
{
	nudge_id previous;

	return nu_block_lock(seat, &seat->bus->backlog.labels[block], &previous);
}

/* A saver that dies after the first store leaves a block that is empty, and so is spent. */
static void empty(const struct nudge_bus *bus, uint32_t block)
{
	struct label *label = &bus->backlog.labels[block];
	uint64_t version = FIELD_GET(backlog_fill(bus, block), FILL_VERSION);

	STORE(label->fill, FIELD_PUT(version + 1, FILL_VERSION), release); /* [refill] */
	STORE(label->end, 0, release);                                     /* [saved] */
	for (uint32_t word = 0; word < bus->layout.words; word++)
		STORE(backlog_readers(bus, block)[word], 0, release); /* [saved] */
}

static bool lock_if_spent(const struct seat *seat, uint32_t block)
{
	if (!nu_backlog_is_spent(seat->bus, block) || !lock(seat, block))
		return false;
	if (nu_backlog_is_spent(seat->bus, block))
		return true;
	block_unlock(&seat->bus->backlog.labels[block]);
	return false;
}

/*
 * Raises `backlog_blocks` from @blocks, or returns false. The new blocks get storage first, so no
 * touch can raise SIGBUS.
 */
static bool grow(struct nudge_bus *bus, uint32_t blocks)
{
	uint32_t step = min64(max64(blocks / 8, LEAST_GROWTH), MOST_GROWTH);
	uint32_t more = min64(blocks + step, bus->backlog.count);
	size_t end = (size_t)(block_data(&bus->backlog, more) - (char *)bus->header);

	if (more == blocks || nu_storage_extend(bus, end))
		return false;
	raise_to(&bus->header->backlog_blocks, more); /* [saved] */
	STORE(bus->header->next_spare, blocks, relaxed);
	return true;
}

uint32_t nu_spare_lock_empty(const struct seat *seat)
{
	struct nudge_bus *bus = seat->bus;
	uint32_t blocks;

	do {
		blocks = backlog_blocks(bus);
		uint64_t first = LOAD(bus->header->next_spare, relaxed) % (blocks + 1);

		for (uint32_t i = 0; i < blocks; i++) {
			uint32_t block = (uint32_t)(first + i) % blocks;

			if (lock_if_spent(seat, block)) {
				STORE(bus->header->next_spare, block + 1, relaxed);
				empty(bus, block);
				return block;
			}
		}
	} while (grow(bus, blocks));
	return NO_BLOCK;
}

static bool has_room(const struct nudge_bus *bus, uint32_t block, uint32_t size)
{
	uint32_t used = backlog_used(backlog_fill(bus, block));

	return used && used + size <= BLOCK_SIZE;
}

static bool can_take(const struct nudge_bus *bus, uint32_t block, uint64_t position, uint32_t size)
{
	return has_room(bus, block, size) && block_end(&bus->backlog.labels[block]) <= position;
}

static bool lock_to_append(const struct seat *seat, uint32_t block, uint64_t position,
                           uint32_t size)
{
	if (!can_take(seat->bus, block, position, size) || !lock(seat, block))
		return false;
	if (can_take(seat->bus, block, position, size))
		return true;
	block_unlock(&seat->bus->backlog.labels[block]);
	return false;
}

static bool is_read_by(const struct nudge_bus *bus, uint32_t block, uint32_t index)
{
	return LOAD(backlog_readers(bus, block)[index / 64], relaxed) & bit_of(index);
}

uint32_t nu_spare_lock_open(const struct seat *seat, uint32_t slowest, uint64_t position,
                            uint32_t size)
{
	const struct nudge_bus *bus = seat->bus;
	uint64_t open = LOAD(bus->slots[slowest].open_block, relaxed);
	uint32_t blocks = backlog_blocks(bus);

	if (open >= blocks || !is_read_by(bus, open, slowest) || !has_room(bus, open, size))
		return nu_spare_lock_empty(seat);
	if (lock_to_append(seat, open, position, size))
		return open;
	/* Another saver is at work there. If we always began a block, each race could waste one. */
	for (uint32_t block = 0; block < blocks; block++)
		if (is_read_by(bus, block, slowest) && lock_to_append(seat, block, position, size))
			return block;
	return nu_spare_lock_empty(seat);
}
