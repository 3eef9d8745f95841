/* saver.c: finding room in the backlog's blocks, and writing pieces there. */
#include "channel/write/saver.h"

#include <string.h>

#include "channel/backlog.h"
#include "channel/log.h"

void nu_saver_finish(struct saver *saver)
{
	if (!saver->label)
		return;
	STORE(saver->label->used, saver->used, relaxed); /* only a hint, for reopen() */
	block_unlock(saver->label);
	saver->label = NULL;
}

static bool lock(struct saver *saver, struct label *label)
{
	nudge_id previous;

	return nu_block_lock(saver->seat, label, &previous);
}

static bool can_append(const struct saver *saver, struct label *label, uint64_t position)
{
	uint64_t end;

	return nu_backlog_owed_to(saver->seat->bus, label, &end) == saver->owed_to &&
	       end <= position;
}

/* Locks a block that is owed to the same member already, if it has room for @size more bytes. */
static bool reopen(struct saver *saver, struct label *label, uint64_t position, uint32_t size)
{
	const struct nudge_bus *bus = saver->seat->bus;

	if (LOAD(label->used, relaxed) > BLOCK_SIZE - size || !can_append(saver, label, position) ||
	    !lock(saver, label))
		return false;
	if (!can_append(saver, label, position)) {
		block_unlock(label);
		return false;
	}
	struct pieces walk = {.data = backlog_data(bus, label), .end = block_end(label)};

	while (nu_backlog_next_piece(bus, &walk))
		continue;
	saver->label = label;
	saver->used = walk.next;
	if (saver->used <= BLOCK_SIZE - size)
		return true;
	nu_saver_finish(saver);
	return false;
}

static bool is_spent(const struct nudge_bus *bus, struct label *label)
{
	uint64_t end;

	return nu_backlog_owed_to(bus, label, &end) == NO_SLOT;
}

/* Locks a block if it is spent, and starts it afresh for our member. */
static bool reuse(struct saver *saver, struct label *label)
{
	if (!is_spent(saver->seat->bus, label) || !lock(saver, label))
		return false;
	if (!is_spent(saver->seat->bus, label)) {
		block_unlock(label);
		return false;
	}
	uint64_t version = FIELD_GET(LOAD(label->owed_to, relaxed), OWED_VERSION); /* [block] */
	uint64_t owed_to =
		FIELD_PUT(version + 1, OWED_VERSION) | FIELD_PUT(saver->owed_to, OWED_SLOT);

	STORE(label->end, 0, release); /* [label] */
	STORE(label->owed_to, owed_to, release);
	STORE(label->used, 0, relaxed);
	saver->label = label;
	saver->used = 0;
	return true;
}

/* Leaves the saver with a block that can take @size more bytes at @position. */
static bool find_room(struct saver *saver, uint64_t position, uint32_t size)
{
	const struct pool *pool = &saver->seat->bus->backlog;

	if (saver->label && saver->used <= BLOCK_SIZE - size && block_end(saver->label) <= position)
		return true;
	nu_saver_finish(saver);
	for (uint32_t i = 0; size < BLOCK_SIZE && i < pool->count; i++)
		if (reopen(saver, &pool->labels[i], position, size))
			return true;
	for (uint32_t i = 0; i < pool->count; i++)
		if (reuse(saver, &pool->labels[i]))
			return true;
	return false;
}

bool nu_saver_save(struct saver *saver, uint64_t position, const struct record *record,
                   uint32_t size)
{
	const struct nudge_bus *bus = saver->seat->bus;

	/* Half a large batch would be of no use, and each attempt would waste more. */
	if (size > MAX_PIECE &&
	    nu_backlog_bytes(bus, ALL_SLOTS) / BLOCK_SIZE + divide_up(size, MAX_PIECE) >
	            bus->backlog.count)
		return false;
	for (uint32_t offset = 0; offset < size; offset += MAX_PIECE) {
		struct piece piece = {position, offset, size};
		uint32_t length = backlog_piece_size(&piece);

		if (!find_room(saver, position, sizeof piece + length))
			return false;
		char *to = backlog_data(bus, saver->label) + saver->used;

		memcpy(to, &piece, sizeof piece);
		RACY_BEGIN();
		memcpy(to + sizeof piece, (const char *)record + offset, length);
		RACY_END();
		if (!log_still_has(bus, position))
			return false;
		STORE(saver->label->end, position + 1, release); /* [label] */
		saver->used += sizeof piece + length;
	}
	return true;
}
