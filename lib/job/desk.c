/* desk.c: a member's first and last dealings with queues, and what it does there for others. */
#include "job/desk.h"

#include <stdlib.h>

#include "reason/waiters.h"

bool nu_desk_round_is_due(const struct queue *queue, uint64_t tick)
{
	/* Relaxed: at worst a round is made twice, or a tick after its time. */
	return LOAD(queue->shared->round, relaxed) != tick &&
	       EXCHANGE(queue->shared->round, tick, relaxed) != tick;
}

bool nu_desk_make_round(struct desk *desk, const struct queue *queue)
{
	bool any_waits = false;

	for (uint32_t cell = 0; cell < queue->size; cell++) {
		uint64_t word = ring_word(queue, cell);

		if (ring_state(word) == CELL_FREE)
			continue;
		if (ring_state(word) == CELL_READY)
			nu_ring_count_if_stray(queue, word);
		else if (nu_roster_is_gone(&desk->roster, ring_owner(word)))
			nu_ring_release(queue, cell, word);
		else
			continue; /* a living member has the cell */
		any_waits |= ring_state(word) != CELL_WRITING;
	}
	if (any_waits)
		nu_crew_mark_slow(queue);
	return any_waits;
}

void nu_desk_relay(struct desk *desk, struct post *post)
{
	struct candidate next;

	desk_set_bit(desk, post, CREW_IDLE, &post->is_idle, false);
	post->must_relay = false;
	if (nu_ring_find(&post->queue, &next))
		nu_crew_call(&post->queue, &desk->roster);
	else if (nu_crew_has_holder(&post->queue, NOBODY))
		nu_crew_post_lookout(&post->queue, &desk->roster, NOBODY);
}

void nu_desk_offer_room(const struct queue *queue)
{
	shared64 *wanted = &queue->shared->room_is_wanted;

	if (LOAD(*wanted, seq_cst) && EXCHANGE(*wanted, 0, seq_cst)) /* [waiters] */
		nu_waiters_post(queue->bus, NUDGE_ROOM);
}

/* Its CREW_WORKERS bit stays, but stops counting when its slot is cleaned. */
static void quit_post(struct desk *desk, struct post *post)
{
	const struct queue *queue = &post->queue;

	for (uint32_t cell = 0; post->held && cell < queue->size; cell++) {
		uint64_t word = ring_word(queue, cell);

		if (ring_owner(word) == desk->roster.seat->id)
			nu_ring_release(queue, cell, word);
	}
	/* The idle bit goes first, or in between we would look fit to be the lookout. */
	desk_set_bit(desk, post, CREW_IDLE, &post->is_idle, false);
	desk_set_bit(desk, post, CREW_HOLDERS, &post->is_holder, false);
	nu_desk_relay(desk, post);
}

static void close_desk(struct nudge_member *me, bool has_slot)
{
	struct desk *desk = me->desk;

	for (uint32_t i = 0; has_slot && i < desk->served_count; i++)
		quit_post(desk, desk->served[i]);
	if (has_slot)
		bitmap_clear(me->seat.bus->bitmaps[BITMAP_JOBS], me->seat.index); /* [slot] */
	free(desk);
}

static int open_desk(struct nudge_member *me)
{
	struct nudge_bus *bus = me->seat.bus;
	struct desk *desk = calloc(1, sizeof *desk + bus->layout.queues * sizeof(struct post));

	if (!desk)
		return -ENOMEM;
	desk->roster.seat = &me->seat;
	member_set_desk(me, desk, close_desk);
	bitmap_set(bus->bitmaps[BITMAP_JOBS], me->seat.index); /* [slot] */
	return 0;
}

static bool has_name(const struct post *post, const char *name)
{
	return post && post->queue.bus && strcmp(post->queue.name, name) == 0;
}

static NOINLINE int set_last_named(struct nudge_member *me, const char *name)
{
	struct queue queue;
	int error = me->desk ? 0 : open_desk(me);

	if (error)
		return error;
	struct desk *desk = me->desk;

	for (uint32_t i = 0; i < me->seat.bus->layout.queues; i++)
		if (has_name(&desk->posts[i], name)) {
			desk->last_named = &desk->posts[i];
			return 0;
		}
	error = nu_queue_open(&queue, me->seat.bus, name);
	if (error)
		return error;
	desk->last_named = &desk->posts[queue.index];
	desk->last_named->queue = queue;
	return 0;
}

int nu_desk_find_post(struct nudge_member *me, const char *name, struct post **post)
{
	int error = name ? member_check(me) : -EINVAL;

	if (!error && !(me->desk && has_name(me->desk->last_named, name)))
		error = set_last_named(me, name);
	if (!error)
		*post = me->desk->last_named;
	return error;
}
