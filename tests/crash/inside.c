/* SPDX-License-Identifier: MIT */
/* inside.c: the one file here that includes the library's private headers. */
#include "inside.h"

#include "channel/prepared.h"
#include "job/desk.h"
#include "ledger.h"
#include "member/member.h"
#include "reap/patrol.h"
#include "support/expect.h"

void *segment_of(const struct nudge_bus *of)
{
	return of->header;
}

unsigned slots_taken(const struct nudge_bus *of)
{
	unsigned taken = 0;

	for (uint32_t i = 0; i < of->limits.members; i++)
		taken += owner_state(of->slots[i].owner) != SLOT_FREE;
	return taken;
}

bool log_was_reclaimed(const struct nudge_bus *of)
{
	return log_tail(of) > 0;
}

bool log_has_let_go(const struct nudge_bus *of, uint64_t position)
{
	return log_tail(of) > position;
}

nudge_id unmarked_sender(const struct nudge_bus *of)
{
	uint64_t head = log_head(of), entry = log_entry(&of->log, head);

	for (uint32_t i = 0; log_is_filled(of, head) && i < of->limits.members; i++) {
		uint64_t prepared = of->slots[i].prepared;

		if (prepared && !FIELD_GET(prepared, PREPARED_LOGGED) &&
		    FIELD_GET(prepared, PREPARED_LINE) == log_entry_line(entry))
			return owner_id(of->slots[i].owner, i);
	}
	return 0;
}

uint64_t log_room(const struct nudge_bus *of)
{
	return of->log.size - of->limits.members;
}

void use_up_patrol(struct nudge_member *me)
{
	nu_patrol_once_a_tick(&me->seat);
}

void make_busy(struct nudge_member *me)
{
	me->spinner.hot = true;
}

bool will_defer_parking(const struct nudge_member *me)
{
	return me->reader.may_defer;
}

bool turn_will_end(const struct nudge_member *me)
{
	return me->turn.state == TURN_OVERTIME;
}

static void change_state(struct nudge_member *me, enum cursor_state from, enum cursor_state to)
{
	uint64_t position = cursor_position(me->seat.slot->cursor),
		 cursor = cursor_make(position, from);

	CAS(me->seat.slot->cursor, cursor, cursor_make(position, to), seq_cst);
}

void undo_parking(struct nudge_member *me)
{
	change_state(me, PARKED, PARKING);
}

void finish_parking(struct nudge_member *me)
{
	change_state(me, PARKING, PARKED);
}

void know_queue(struct nudge_member *me)
{
	MUST(nu_desk_find_post(me, QUEUE, &(struct post *){0}));
}

bool queue_is_unused(const struct nudge_bus *on)
{
	struct queue queue;

	nu_queue_locate(&queue, on, 0);
	return nu_ring_is_unused(&queue);
}
