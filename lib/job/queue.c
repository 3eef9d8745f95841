/* queue.c: the bus's table of queues. */
#include "job/queue.h"

#include "bus/named/storage.h"
#include "channel/key.h"

#define NAME_WORDS (sizeof((struct queue_head *)0)->name / sizeof(shared64))

static size_t cells_size(const struct layout *layout)
{
	return (size_t)layout->queue_cells * layout->cell_size;
}

void nu_queue_locate(struct queue *queue, const struct nudge_bus *bus, uint32_t index)
{
	const struct layout *layout = &bus->layout;
	char *base = (char *)bus->header;
	char *bitmaps = base + layout->crews + index * layout->bitmap_size * CREW_BITMAPS;

	*queue = (struct queue){
		.bus = (struct nudge_bus *)bus,
		.shared = (struct queue_head *)(base + layout->queue_heads) + index,
		.words = (shared64 *)(base + layout->cell_words) +
	                 (size_t)index * layout->queue_cells,
		.cells = base + layout->cells + index * cells_size(layout),
		.index = index,
		.size = layout->queue_cells,
	};
	for (int i = 0; i < CREW_BITMAPS; i++)
		queue->crew[i] = (shared64 *)(bitmaps + i * layout->bitmap_size);
}

bool nu_queue_read_name(struct queue *queue)
{
	uint64_t words[NAME_WORDS];

	if (!LOAD(queue->shared->is_named, acquire)) /* [name] */
		return false;
	for (size_t i = 0; i < NAME_WORDS; i++)
		words[i] = LOAD(queue->shared->name[i], relaxed);
	memcpy(queue->name, words, NUDGE_MAX_NAME);
	return true;
}

static void write_name(struct queue *queue, const char *name, size_t length)
{
	uint64_t words[NAME_WORDS] = {0};

	memcpy(words, name, length);
	for (size_t i = 0; i < NAME_WORDS; i++)
		STORE(queue->shared->name[i], words[i], relaxed);
	STORE(queue->shared->is_named, 1, release); /* [name] */
	memcpy(queue->name, name, length);
}

int nu_queue_open(struct queue *queue, const struct nudge_bus *bus, const char *name)
{
	size_t length = strnlen(name, NUDGE_MAX_NAME + 1);
	/* The seed is the bus's secret, so nobody can choose two names that have one hash. */
	uint64_t key = nu_key_hash(name, length, bus->nonce) | 1;

	if (!length || length > NUDGE_MAX_NAME)
		return length ? -ENAMETOOLONG : -EINVAL;
	for (uint32_t index = 0; index < bus->layout.queues; index++) {
		nu_queue_locate(queue, bus, index);
		uint64_t seen = LOAD(queue->shared->key, relaxed); /* it changes only once */

		if (seen && seen != key)
			continue;
		size_t start = (size_t)(queue->cells - (char *)bus->header);
		int error = nu_storage_fill(bus, start, start + cells_size(&bus->layout));

		if (error)
			return error;
		if (!seen && !CAS(queue->shared->key, seen, key, relaxed) && seen != key)
			continue;
		if (!nu_queue_read_name(queue))
			write_name(queue, name, length);
		if (strcmp(queue->name, name) == 0)
			return 0;
	}
	return -EDQUOT;
}
