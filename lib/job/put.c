/* put.c: adding a job, and waiting for room. */
#include "channel/behind.h"
#include "job/desk.h"
#include "member/room.h"
#include "wait/deadlock.h"

/* A full queue may have no worker to take back the cells of producers that died. */
static int try_again(struct desk *desk, const struct queue *queue, const struct nudge_job *job)
{
	if (nu_desk_round_is_due(queue, nu_roster_tick(&desk->roster)) &&
	    nu_desk_make_round(desk, queue))
		nu_crew_call(queue, &desk->roster);
	STORE(queue->shared->room_is_wanted, 1, seq_cst); /* [waiters] */
	return nu_ring_put(queue, job);
}

/* If no job waits, the queue is full of held ones, and an idle worker can make no room. */
static nudge_id worker_to_await(struct desk *desk, const struct queue *queue)
{
	struct candidate next;
	enum crew_bitmap among = nu_ring_find(queue, &next) ? CREW_WORKERS : CREW_HOLDERS;

	return nu_crew_choose_to_await(queue, among, &desk->roster);
}

/* While we are behind, the workers may all be waiting to tell us their replies. */
static int wait_for_room(struct room_wait *room, const struct queue *queue, int64_t *behind_since)
{
	if (!behind_is_marked(room->me->seat.slot))
		*behind_since = 0;
	else if (!*behind_since)
		*behind_since = clock_now();
	else if (clock_now() - *behind_since >= DEADLOCK_PATIENCE)
		return -EDEADLK;
	nudge_id worker = room->deadline == AT_ONCE ? 0 : worker_to_await(room->me->desk, queue);

	return nu_room_wait_for_worker(room, worker);
}

static NOINLINE int put_when_room(struct nudge_member *me, const struct queue *queue,
                                  const struct nudge_job *job, int64_t timeout)
{
	struct room_wait room;
	int64_t behind_since = 0;
	int error;

	nu_room_begin(&room, me, timeout);
	do
		error = try_again(me->desk, queue, job);
	while (error == -EAGAIN && (error = wait_for_room(&room, queue, &behind_since)) == 0);
	return nu_room_end(&room, error);
}

int nudge_job_put(struct nudge_member *me, const char *queue, const void *data, size_t size,
                  uint64_t tag, int64_t timeout)
{
	if (!me || (!data && size))
		return -EINVAL;
	if (size > me->seat.bus->layout.max_job)
		return -EMSGSIZE;
	struct nudge_job job = {.data = data, .size = size, .sender = me->seat.id, .tag = tag};
	struct post *post;
	int error = nu_desk_find_post(me, queue, &post);

	if (error)
		return error;
	spinner_count_published(&me->spinner);
	error = nu_ring_put(&post->queue, &job);
	if (error == -EAGAIN)
		error = put_when_room(me, &post->queue, &job, timeout);
	if (!error)
		nu_crew_call(&post->queue, &me->desk->roster);
	return error;
}
