/* wake.c: the steps of a wake-up. sleep.h says why a waker may die after any of them. */
#include "latch/wake.h"

#include "bus/counters.h"
#include "latch/latch.h"
#include "os/cancel.h"

int nu_wake_call(struct nudge_bus *bus, nudge_id id, uint32_t kind)
{
	DEFER_CANCELLATION();
	const struct latch *latch = latch_of_kind(kind);
	int saved = errno;
	int error = latch ? latch->wake(bus, id) : -ENOTSUP;

	errno = saved;
	return error;
}

/*
 * Makes the sleep @word of @id WAKING, and returns its slot; or NULL if no system call is needed.
 *
 * A member that has armed again since @word was read has then looked for news, so it needs no
 * wake-up. But it still needs its signal, since that look may have been for other reasons than the
 * ones that its handler is to run for. So with such a latch we go on with the new word.
 */
static struct slot *begin_waking(struct nudge_bus *bus, nudge_id id, uint32_t *word)
{
	do {
		/*
		 * Check that @id still owns the slot only after reading the sleep word. Otherwise
		 * the word could be the next owner's, and marking it AWAKE would lose that owner's
		 * wake-up.
		 */
		struct slot *slot = slot_find(bus, id);

		if (!slot || sleep_begin_waking(slot, *word))
			return slot;
		const struct latch *latch = latch_of_kind(sleep_latch(*word));

		if (!latch || !latch->interrupts)
			return NULL;
		*word = sleep_load(slot);
	} while (sleep_state(*word) == ASLEEP || sleep_state(*word) == WAKING);
	return NULL;
}

int nu_wake_sleeper(struct nudge_bus *bus, nudge_id id, uint32_t word)
{
	struct slot *slot = begin_waking(bus, id, &word);

	if (!slot)
		return 0;
	int error = nu_wake_call(bus, id, sleep_latch(word));

	if (!error)
		counters_add_wake_call(slot);
	/*
	 * After a failure the word stays WAKING, so that the next sender tries too: it may have the
	 * rights that we lack. There is no point in that if the member is dead.
	 */
	if (!error || error == -ESRCH)
		sleep_end_waking(slot, word);
	return error;
}

/*
 * We may not signal, since the slot no longer proves that its pid is the member's. But on Linux a
 * member that catches a signal sleeps on the sleep word's futex, so we wake that instead.
 */
void nu_wake_evicted(struct nudge_bus *bus, nudge_id id)
{
	struct slot *slot = slot_of(bus, id);
	uint32_t word = sleep_load(slot);
	const struct latch *latch = latch_of_kind(sleep_latch(word));

	if (latch && sleep_state(word) != AWAKE && sleep_begin_waking(slot, word))
		nu_wake_call(bus, id, latch->interrupts ? NUDGE_LATCH_FUTEX : sleep_latch(word));
}
