/* join.c: becoming a member, and leaving. */
#include <stdlib.h>

#include "barrier/barrier.h"
#include "base/sized.h"
#include "member/dispatch.h"
#include "os/signals.h"
#include "reap/patrol.h"
#include "reap/reap.h"
#include "reap/sweep.h"

#define KNOWN_FLAGS                                                                                \
	(NUDGE_MEMBER_DROP | NUDGE_MEMBER_NO_SPIN | NUDGE_MEMBER_NO_BARRIER | NUDGE_MEMBER_TELLABLE)

static int read_options(const struct nudge_member_options *given,
                        struct nudge_member_options *options)
{
	int error = sized_read(options, sizeof *options, given);

	if (error)
		return error;
	if (!options->name)
		options->name = "";
	if (!options->signal)
		options->signal = SIGURG;
	if (options->flags & ~KNOWN_FLAGS || options->reserved || options->latch >= LATCH_KINDS ||
	    !signals_can_use((int)options->signal))
		return -EINVAL;
	return strnlen(options->name, NUDGE_MAX_NAME + 1) > NUDGE_MAX_NAME ? -ENAMETOOLONG : 0;
}

/* Gets a ticket, and allocates all that publishing and receiving will ever need. */
static int open_parts(struct nudge_member *me, struct nudge_bus *bus, uint32_t flags)
{
	int error = nu_handler_table_enlist_thread();

	if (!error)
		error = nu_seat_open(&me->seat, bus, flags);
	if (!error)
		error = nu_reader_open(&me->reader, &me->seat);
	if (!error)
		error = nu_writer_open(&me->writer, &me->seat);
	if (!error)
		error = nu_late_open(&me->late, &me->seat);
	return error;
}

/* It also frees a member whose parts were not all opened. */
static void free_member(struct nudge_member *me)
{
	nu_seat_close(&me->seat);
	nu_sleeper_close(&me->sleeper);
	nu_reader_close(&me->reader);
	nu_writer_close(&me->writer);
	nu_late_close(&me->late);
	free(me);
}

/* Claims a slot, whose owner word is then @owner, and opens the latch. */
static int occupy(struct nudge_member *me, const struct nudge_member_options *options,
                  uint64_t *owner)
{
	struct seat *seat = &me->seat;

	/* We may replace a member that died with a batch prepared, whose gaps should come first. */
	nu_patrol_now(seat);
	if (!nu_seat_claim(seat, owner)) {
		int reaped_or_error = nu_sweep_slots(seat, NULL);

		if (!nu_seat_claim(seat, owner))
			return reaped_or_error < 0 ? reaped_or_error : -EUSERS;
	}
	nu_seat_describe(seat, options->name, (int)options->signal);
	int error = nu_sleeper_open(&me->sleeper, seat, options->latch, (int)options->signal);

	if (error)
		nu_reap_clean_slot(seat->bus, seat->index, *owner);
	return error;
}

/* Nothing here fails the join. A member that has been evicted learns so at its first call. */
static void go_live(struct nudge_member *me, uint64_t owner)
{
	const struct seat *seat = &me->seat;

	nu_reader_start(&me->reader);
	reminder_init(&me->reminder, seat, &me->sleeper.proxy);
	nu_sleeper_set_action(&me->sleeper, nu_dispatch_in_signal, me);
	turn_begin(&me->turn, false, false);
	/* The sleep word is still the last owner's. Arming makes it name our latch. */
	uint32_t armed = sleeper_arm(&me->sleeper);

	if (!me->sleeper.always_armed)
		sleep_disarm(seat->slot, armed);
	if (!slot_end_claim(seat->slot, owner, SLOT_LIVE))
		return;

	/* We are excused from the barriers so far. One that starts after this reading finds us. */
	uint64_t barrier = barrier_latest(seat->bus);

	taker_make_due(&me->taker, barrier);
	nu_acks_make(seat, barrier);
	/*
	 * [slot] LIVE comes before the host's next loads. So it sees the writes of whoever made a
	 * broadcast or a barrier that missed us, after a fence of their own.
	 */
	cpu_fence();
}

int nudge_join(struct nudge_bus *bus, const struct nudge_member_options *given,
               struct nudge_member **result)
{
	struct nudge_member_options options;
	int error = bus && result ? read_options(given, &options) : -EINVAL;

	if (error)
		return error;
	struct nudge_member *me = calloc(1, sizeof *me);
	uint64_t owner = 0;

	if (!me)
		return -ENOMEM;
	error = open_parts(me, bus, options.flags);
	if (!error)
		error = occupy(me, &options, &owner);
	if (error) {
		free_member(me);
		return error;
	}
	*result = me; /* before anyone can wake us, since the host's signal handler may use it */
	go_live(me, owner);
	return 0;
}

void nudge_leave(struct nudge_member *me)
{
	uint64_t owner;

	if (!me)
		return;
	/* Our signal handler must not arm a slot that is no longer ours. */
	nu_sleeper_clear_action(&me->sleeper);
	bool has_slot = !seat_is_inherited(&me->seat) && !member_check(me);

	if (me->desk)
		me->close_desk(me, has_slot);
	if (has_slot) {
		nu_writer_stop(&me->writer);
		if (nu_seat_vacate(&me->seat, &owner))
			nu_reap_clean_slot(me->seat.bus, me->seat.index, owner);
	}
	free_member(me);
}

nudge_id nudge_self(const struct nudge_member *me)
{
	return me ? me->seat.id : 0;
}
