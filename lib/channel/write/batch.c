/*
 * batch.c: building a batch. Duplicates are found through hash chains that run from newer
 * messages to older, so rewinding only has to unlink the newest.
 */
#include "channel/write/batch.h"

#include <assert.h>
#include <stdlib.h>

/* One message. A link in a chain is the index of an item plus 1, so that 0 ends the chain. */
struct item {
	uint32_t offset; /* in the batch's bytes */
	uint32_t digest; /* of all its bytes, if the batch folds */
	uint32_t older;  /* the next link in its chain */
};

/* `bytes` holds the messages of `items`, in order and with nothing between them. */
struct nudge_batch {
	uint64_t nonce; /* the bus's; as the digests' seed it keeps users from choosing chains */
	uint32_t max_payload, max_batch;
	bool folds;

	char *bytes;
	uint32_t size, room; /* bytes that are used, and allocated */
	struct item *items;
	uint32_t *chains;         /* the first link of each; as many as `capacity`, if it folds */
	uint32_t count, capacity; /* items that are used, and allocated: a power of two */
	uint32_t uniform;         /* how many items at the start are on one channel */
};

int nudge_batch_create(const struct nudge_bus *bus, uint32_t flags, struct nudge_batch **batch)
{
	if (!bus || !batch || flags & ~NUDGE_BATCH_FOLD)
		return -EINVAL;
	struct nudge_batch *made = malloc(sizeof *made);

	if (!made)
		return -ENOMEM;
	*made = (struct nudge_batch){
		.nonce = bus->nonce,
		.max_payload = bus->limits.max_payload,
		.max_batch = bus->limits.max_batch,
		.folds = flags & NUDGE_BATCH_FOLD,
	};
	*batch = made;
	return 0;
}

void nudge_batch_destroy(struct nudge_batch *batch)
{
	if (!batch)
		return;
	free(batch->bytes);
	free(batch->items);
	free(batch->chains);
	free(batch);
}

static uint32_t *chain_of(const struct nudge_batch *batch, uint32_t digest)
{
	return &batch->chains[digest & (batch->capacity - 1)];
}

static void link_item(struct nudge_batch *batch, uint32_t i)
{
	uint32_t *chain = chain_of(batch, batch->items[i].digest);

	batch->items[i].older = *chain;
	*chain = i + 1;
}

static int grow_items(struct nudge_batch *batch)
{
	uint32_t capacity = batch->capacity ? 2 * batch->capacity : 4;
	struct item *items = realloc(batch->items, capacity * sizeof *items);

	if (!items)
		return -ENOMEM;
	batch->items = items;
	uint32_t *chains = batch->folds ? calloc(capacity, sizeof *chains) : NULL;

	if (batch->folds && !chains)
		return -ENOMEM;
	free(batch->chains);
	batch->chains = chains;
	batch->capacity = capacity;
	for (uint32_t i = 0; chains && i < batch->count; i++)
		link_item(batch, i);
	return 0;
}

static int make_room(struct nudge_batch *batch, uint32_t size)
{
	if (size > batch->room - batch->size) {
		uint32_t room = max64(batch->size + size, min64(2 * batch->room, batch->max_batch));
		char *bytes = realloc(batch->bytes, room);

		if (!bytes)
			return -ENOMEM;
		batch->bytes = bytes;
		batch->room = room;
	}
	return batch->count < batch->capacity ? 0 : grow_items(batch);
}

/* Padding is zero, so equal messages are equal bytes. */
static bool has_duplicate(const struct nudge_batch *batch, const char *message, uint32_t size,
                          uint32_t digest)
{
	for (uint32_t n = *chain_of(batch, digest); n; n = batch->items[n - 1].older) {
		const struct item *item = &batch->items[n - 1];

		if (item->digest == digest &&
		    memcmp(batch->bytes + item->offset, message, size) == 0)
			return true;
	}
	return false;
}

static struct key first_key(const struct nudge_batch *batch)
{
	const struct message *first = (const void *)batch->bytes;

	return (struct key){first->name, first->hash, first->length, first->flags};
}

int nudge_batch_add(struct nudge_batch *batch, const char *channel, const void *data, size_t size,
                    uint64_t tag)
{
	struct key key;
	int error = batch && (data || !size) ? key_parse(channel, 0, &key) : -EINVAL;

	if (error)
		return error;
	if (size > batch->max_payload)
		return -EMSGSIZE;
	uint32_t length = record_message_size(key.length, size), digest = 0;

	/* The message is written before the limit is tested: a duplicate fits even a full batch. */
	error = make_room(batch, length);
	if (error)
		return error;
	char *message = batch->bytes + batch->size;
	struct stamp stamp;

	stamp_set(&stamp, &key);
	stamp_write_message(&stamp, message, data, size, tag);
	if (batch->folds) {
		digest = (uint32_t)nu_key_hash(message, length, batch->nonce);
		if (has_duplicate(batch, message, length, digest))
			return 0;
	}
	if (length > batch->max_batch - batch->size)
		return -E2BIG;
	struct key first = first_key(batch);

	if (batch->uniform == batch->count && key_equal(&first, &key))
		batch->uniform++;
	batch->items[batch->count] = (struct item){batch->size, digest, 0};
	if (batch->folds)
		link_item(batch, batch->count);
	batch->count++;
	batch->size += length;
	return 0;
}

size_t nudge_batch_mark(const struct nudge_batch *batch)
{
	return batch ? batch->count : 0;
}

int nudge_batch_rewind(struct nudge_batch *batch, size_t mark)
{
	if (!batch || mark > batch->count)
		return -EINVAL;
	while (batch->count > mark) {
		const struct item *item = &batch->items[--batch->count];

		if (batch->folds) {
			assert(*chain_of(batch, item->digest) == batch->count + 1);
			*chain_of(batch, item->digest) = item->older;
		}
		batch->size = item->offset;
	}
	batch->uniform = min64(batch->uniform, mark);
	return 0;
}

int nu_batch_select(const struct nudge_batch *batch, struct audience *audience,
                    struct content *content)
{
	const struct nudge_bus *bus = audience->bus;

	if (!batch || batch->nonce != bus->nonce || batch->size > bus->limits.max_batch)
		return -EINVAL;
	bool on_one_channel = batch->count && batch->uniform == batch->count;
	struct key key = on_one_channel ? first_key(batch) : (struct key){0};

	nu_audience_select(audience, on_one_channel ? &key : NULL);
	*content = (struct content){.is_prebuilt = true, .batch = {batch->bytes, 0, batch->size}};
	return 0;
}
