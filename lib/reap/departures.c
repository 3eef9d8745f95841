/* departures.c: waking a slot's watchers. */
#include "reap/departures.h"

#include "reason/waiters.h"

/* Only this slot's watchers: where all workers watch one supervisor, a worker's exit wakes none. */
void nu_departures_tell(struct nudge_bus *bus, struct slot *slot)
{
	const uint32_t slot_words = WATCHER_BITS / 64;

	FETCH_ADD(bus->header->departures, 1, seq_cst); /* [sleep] [departure] */
	for (uint32_t word = 0, n = bus_words_used(bus); word < n; word++) {
		uint64_t bits = LOAD(slot->watchers[word % slot_words], seq_cst) & /* [departure] */
		                LOAD(bus->bitmaps[BITMAP_WATCHERS][word], seq_cst);

		nu_waiters_post_to(bus, word, bits, 0);
	}
	for (uint32_t word = 0; word < slot_words; word++)
		STORE(slot->watchers[word], 0, relaxed); /* [slot] FREE releases it. */
}
