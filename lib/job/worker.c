/* worker.c: taking jobs and finishing them, and what a worker does when there is none. */
#include "job/desk.h"

/* A refused producer is told this many times in a lap, and so finds room for a burst. */
#define ROOM_SHARE 4

/* A worker that has caught up with a stream waits this long for more before it becomes idle. */
#define PAUSES_BEFORE_IDLE 128

/* It wakes even if the bit was set: whoever set it may have died before waking us. */
static void raise_own_reason(struct nudge_member *me)
{
	if (!(pending_peek(&me->seat) & NUDGE_JOB))
		pending_put_back(&me->seat, NUDGE_JOB);
	if (me->sleeper.always_armed)
		nu_sleeper_wake_self(&me->sleeper);
}

/* The slot's last owners may have left bits behind, which would count from now on. */
static void become_worker(struct nudge_member *me)
{
	const struct seat *seat = &me->seat;
	struct queue queue;

	member_become_worker(me);
	for (uint32_t index = 0; index < seat->bus->layout.queues; index++) {
		nu_queue_locate(&queue, seat->bus, index);
		for (int which = 0; which < CREW_BITMAPS; which++)
			if (bitmap_test(queue.crew[which], seat->index)) /* [crew] */
				bitmap_clear(queue.crew[which], seat->index);
	}
	bitmap_set(seat->bus->bitmaps[BITMAP_WORKERS], seat->index); /* [crew] */
}

int nudge_job_serve(struct nudge_member *me, const char *queue)
{
	struct post *post;
	int error = nu_desk_find_post(me, queue, &post);

	if (error || post->is_served)
		return error ? error : -EEXIST;
	struct desk *desk = me->desk;

	if (!desk->served_count)
		become_worker(me);
	desk->served[desk->served_count++] = post;
	desk_set_bit(desk, post, CREW_WORKERS, &post->is_served, true);
	post->is_new = true;
	raise_own_reason(me);
	return 0;
}

/* == Looking == */

/* Busy workers share one round in each tick. One that keeps a timer for it makes its own. */
static NOINLINE void on_new_tick_or_death(struct desk *desk, struct post *post, uint64_t deaths)
{
	const struct queue *queue = &post->queue;
	uint64_t tick = desk->roster.tick;
	bool is_due = nu_desk_round_is_due(queue, tick) || deaths != post->deaths || post->is_new ||
	              (post->is_idle && nu_crew_is_lookout(queue, desk->roster.seat->index));

	post->tick = tick;
	post->deaths = deaths;
	/* Even if nothing waits, the lookout may have to be replaced. */
	post->must_relay = true;
	post->may_have_room |= is_due;
	if (is_due)
		nu_desk_make_round(desk, queue);
}

static bool is_in_stream(const struct desk *desk)
{
	return desk->taken_in_a_row > 1 && !(desk->roster.seat->flags & NUDGE_MEMBER_NO_SPIN);
}

/* Returns 1 with a @job, 0 with none, or -EBADMSG. So do its callers, up to nudge_job_take(). */
static int take_from(struct desk *desk, struct post *post, struct nudge_job *job)
{
	const struct seat *seat = desk->roster.seat;
	uint64_t deaths = LOAD(seat->bus->header->job_deaths, seq_cst); /* [sleep] */
	struct candidate found;
	int result = 0;

	if (unlikely(post->tick != desk->roster.tick || post->deaths != deaths))
		on_new_tick_or_death(desk, post, deaths);
	while (!result && nu_ring_find(&post->queue, &found)) {
		/* First, so that a worker that finds the job gone finds that somebody holds one. */
		desk_set_bit(desk, post, CREW_HOLDERS, &post->is_holder, true);
		result = nu_ring_take(&post->queue, found, seat->id, job);
		/* Two workers that take turns at tiny jobs only pass cache lines to and fro. */
		if (!result && is_in_stream(desk))
			cpu_yield();
	}
	post->held += result > 0;
	return result;
}

static int take_from_any(struct desk *desk, struct nudge_job *job)
{
	int result = 0;

	nu_roster_tick(&desk->roster);
	for (uint32_t i = 0; !result && i < desk->served_count; i++) {
		result = take_from(desk, desk->served[desk->next_served], job);
		desk->next_served =
			desk->next_served + 1 < desk->served_count ? desk->next_served + 1 : 0;
	}
	return result;
}

/* == Becoming busy, and idle == */

static void become_busy(struct nudge_member *me)
{
	struct desk *desk = me->desk;

	for (uint32_t i = 0; i < desk->served_count; i++)
		if (desk->served[i]->is_idle || desk->served[i]->must_relay)
			nu_desk_relay(desk, desk->served[i]);
	if (reminder_is_noted(&me->reminder))
		nu_reminder_end(&me->reminder, NUDGE_JOB);
	desk->taken_in_a_row++;
	spinner_count_received(&me->spinner);
}

/* A look must follow, which serves for any call that has come so far. */
static void become_idle(struct nudge_member *me)
{
	struct desk *desk = me->desk;
	uint32_t index = me->seat.index;

	if (pending_peek(&me->seat) & NUDGE_JOB)
		pending_take_one(&me->seat, NUDGE_JOB);
	for (uint32_t i = 0; i < desk->served_count; i++) {
		struct post *post = desk->served[i];

		if (!post->is_idle && !nu_crew_is_lookout(&post->queue, index))
			nu_crew_prefer(&post->queue, index);
		desk_set_bit(desk, post, CREW_HOLDERS, &post->is_holder, post->held);
		if (bitmap_test(post->queue.crew[CREW_SLOW], index)) /* [crew] */
			bitmap_clear(post->queue.crew[CREW_SLOW], index);
		desk_set_bit(desk, post, CREW_IDLE, &post->is_idle, true);
		post->was_lookout = nu_crew_is_lookout(&post->queue, index);
	}
}

/* Whether the last look lost a job to another worker, and left a holder's bit that is not true. */
static bool has_lost_a_race(const struct desk *desk)
{
	for (uint32_t i = 0; i < desk->served_count; i++)
		if (desk->served[i]->is_holder && !desk->served[i]->held)
			return true;
	return false;
}

/*
 * Whether this worker is to be on duty; it goes off duty here if the queue has been quiet. A
 * lookout stays for a round after the last put, or each job of a trickle would wake a new one. So
 * does one that has been displaced since its last look: a put may have counted on it in between.
 */
static bool lookout_is_needed(struct desk *desk, struct post *post)
{
	const struct queue *queue = &post->queue;
	uint32_t index = desk->roster.seat->index;

	if (!post->was_lookout && !nu_crew_is_lookout(queue, index))
		return nu_crew_has_holder(queue, index) &&
		       (post->is_new || !nu_crew_has_lookout(queue, desk->roster.tick));
	if (post->duty_tick == desk->roster.tick || post->duty_tail != ring_tail(queue))
		return true;
	nu_crew_go_off_duty(queue, index);
	return !nu_ring_is_unused(queue);
}

/* Goes on duty if a lookout is needed. Returns whether the idle member needs a reminder. */
static bool keeps_watch(struct desk *desk, struct post *post)
{
	/* A holder cannot be the lookout, and there may be no worker that can. */
	if (post->held)
		return true;
	if (!lookout_is_needed(desk, post))
		return false;
	if (post->duty_tick != desk->roster.tick)
		post->duty_tail = ring_tail(&post->queue);
	post->duty_tick = desk->roster.tick;
	nu_crew_go_on_duty(&post->queue, desk->roster.seat->index, post->duty_tick);
	return true;
}

static NOINLINE int take_or_become_idle(struct nudge_member *me, struct nudge_job *job)
{
	struct desk *desk = me->desk;

	if (is_in_stream(desk)) {
		cpu_pause(PAUSES_BEFORE_IDLE);
		int result = take_from_any(desk, job);

		if (result)
			return result;
	}
	desk->taken_in_a_row = 0;
	do {
		become_idle(me);
		int result = take_from_any(desk, job);

		if (result)
			return result;
	} while (has_lost_a_race(desk));
	for (uint32_t i = 0; i < desk->served_count; i++) {
		if (keeps_watch(desk, desk->served[i]))
			nu_reminder_note(&me->reminder, NUDGE_JOB);
		desk->served[i]->is_new = false;
		/* Not every time, or a worker whose own put was refused would never sleep. */
		if (desk->served[i]->may_have_room)
			nu_desk_offer_room(&desk->served[i]->queue);
		desk->served[i]->may_have_room = false;
	}
	return 0;
}

int nudge_job_take(struct nudge_member *me, struct nudge_job *job)
{
	int result = job ? member_check(me) : -EINVAL;

	if (result)
		return result;
	if (!me->desk || !me->desk->served_count)
		return -ENOENT;
	result = take_from_any(me->desk, job);
	if (!result)
		result = take_or_become_idle(me, job);
	if (result > 0)
		become_busy(me);
	else if (result < 0) /* one job was damaged, and others may wait */
		raise_own_reason(me);
	return result;
}

/* == Finishing == */

/* Finds the @post and the @cell of a host's @job, which the member must hold. */
static int find_held(struct nudge_member *me, const struct nudge_job *job, struct post **post,
                     uint32_t *cell)
{
	int error = job ? member_check(me) : -EINVAL;

	if (error)
		return error;
	const struct layout *layout = &me->seat.bus->layout;
	uint32_t index = job->cell >> __builtin_ctz(layout->queue_cells);

	if (!me->desk || index >= layout->queues || !me->desk->posts[index].held)
		return -ENOENT;
	*post = &me->desk->posts[index];
	*cell = job->cell & (layout->queue_cells - 1);
	return nu_ring_holds(&(*post)->queue, *cell, job->position, me->seat.id) ? 0 : -ENOENT;
}

int nudge_job_done(struct nudge_member *me, const struct nudge_job *job)
{
	struct post *post;
	uint32_t cell;
	int error = find_held(me, job, &post, &cell);

	if (error)
		return error;
	if (!nu_ring_finish(&post->queue, cell, me->seat.id))
		return -EIDRM;
	post->held--;
	post->may_have_room = true;
	if (!(cell & (post->queue.size - 1) / ROOM_SHARE))
		nu_desk_offer_room(&post->queue);
	raise_own_reason(me);
	return 0;
}

int nudge_job_give_back(struct nudge_member *me, const struct nudge_job *job)
{
	struct post *post;
	uint32_t cell;
	int error = find_held(me, job, &post, &cell);

	if (error)
		return error;
	uint64_t word = ring_word(&post->queue, cell);

	if (ring_owner(word) != me->seat.id || !nu_ring_release(&post->queue, cell, word))
		return -EIDRM;
	post->held--;
	nu_crew_call(&post->queue, &me->desk->roster);
	raise_own_reason(me);
	return 0;
}
