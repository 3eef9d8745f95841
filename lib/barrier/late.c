/* late.c: keeping the bitset of late members up to date. */
#include "barrier/late.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "barrier/barrier.h"
#include "base/bitmap.h"
#include "bus/roll.h"
#include "reap/reap.h"

int nu_late_open(struct late *late, const struct seat *seat)
{
	late->seat = seat;
	late->slots = calloc(seat->bus->layout.words, sizeof *late->slots);
	return late->slots ? 0 : -ENOMEM;
}

void nu_late_close(struct late *late)
{
	free(late->slots);
}

/* The member in slot @index if it is late now, else 0. */
static nudge_id late_member(const struct late *late, uint32_t index)
{
	struct slot *slot = &late->seat->bus->slots[index];
	nudge_id id = slot_member(late->seat->bus, index);
	bool has_acked = LOAD(slot->acked, seq_cst) >= late->barrier; /* [waiters] */

	return id != late->seat->id && !has_acked && barrier_includes(slot) ? id : 0;
}

static void strike_off(struct late *late, uint32_t index)
{
	assert(late->count || !bitset_test(late->slots, index));
	late->count -= bitset_test(late->slots, index);
	bitset_clear(late->slots, index);
}

static void look_at_all(struct late *late)
{
	const struct nudge_bus *bus = late->seat->bus;

	memset(late->slots, 0, bus->layout.words * sizeof *late->slots);
	late->count = late->first_word = 0;
	for (uint32_t i = 0, n = bus_slots_used(bus); i < n; i++)
		if (late_member(late, i)) {
			bitset_set(late->slots, i);
			late->count++;
		}
}

/* Looks at the slots that are new on the roll, up to @length. False if the roll has lost some. */
static bool follow_roll(struct late *late, uint64_t length)
{
	const struct nudge_bus *bus = late->seat->bus;

	if (length - late->roll_length > bus->limits.members)
		return false;
	for (uint64_t number = late->roll_length; number != length; number++) {
		uint32_t index = roll_slot(bus, number);

		if (index == NOT_ON_ROLL)
			return false;
		if (!late_member(late, index))
			strike_off(late, index);
	}
	return true;
}

static void refresh(struct late *late, uint64_t barrier)
{
	uint64_t length = roll_length(late->seat->bus);

	if (late->barrier != barrier || (late->count && !follow_roll(late, length))) {
		late->barrier = barrier;
		look_at_all(late);
	}
	late->roll_length = length;
}

/* Steps @index on to the first slot from there that is late now, and returns its member; or 0. */
static nudge_id next_late(struct late *late, uint32_t *index)
{
	while (late->count && !late->slots[late->first_word])
		late->first_word++;
	for (uint32_t word = max64(*index / 64, late->first_word), from = *index;
	     late->count && word < late->seat->bus->layout.words; word++) {
		uint64_t before_from = word == from / 64 ? bit_of(from) - 1 : 0;

		FOR_EACH_BIT(*index, word * 64, late->slots[word] & ~before_from) {
			nudge_id id = late_member(late, *index);

			if (id)
				return id;
			strike_off(late, *index);
		}
	}
	return 0;
}

bool nu_late_any(struct late *late, uint64_t barrier)
{
	uint32_t index = 0;

	refresh(late, barrier);
	return next_late(late, &index);
}

/*
 * A probe is a system call, so it is spent only on those that are listed. At least one is probed,
 * so a result above 0 means that a living member is late.
 */
int nu_late_list(struct late *late, uint64_t barrier, nudge_id *ids, size_t capacity)
{
	size_t found = 0;
	nudge_id id;

	refresh(late, barrier);
	for (uint32_t i = 0; found < max64(capacity, 1) && (id = next_late(late, &i)); i++) {
		int gone_or_error = nu_reap_if_dead(late->seat, id);

		if (gone_or_error < 0)
			return gone_or_error;
		if (gone_or_error)
			strike_off(late, i);
		else if (found++ < capacity)
			ids[found - 1] = id;
	}
	return (int)late->count;
}
