/*
 * crew.h: a queue's workers, and which of them to wake.
 *
 * A put calls one idle worker. That stays idle until it has a job, so more puts call the same one,
 * and cost no system call. It then calls the next if jobs are left.
 *
 * A worker may die or stop with a call or a job, and sends nothing. So while the queue is in use,
 * another idle worker is its lookout, and keeps a reminder. The `lookout` word is 0, or:
 *
 *	63               17    16    15           0
 *	|       tick       | on duty |  slot + 1   |
 *
 * Anyone may appoint a lookout, but only that worker says that it is on duty. It renews the tick in
 * each round, so a put or a take can replace one that has missed its rounds.
 *
 * [crew] A producer makes a job READY, then reads the idle bits and the lookout. A worker sets its
 * idle bit or gives up the lookout, then looks at the cells. Likewise a taker sets its holder's bit
 * and then reads the idle bits, and an idle worker the other way round. All are seq_cst.
 */
#ifndef NUDGE_JOB_CREW_H
#define NUDGE_JOB_CREW_H

#include "job/queue.h"
#include "job/roster.h"

#define NOBODY UINT32_MAX /* in place of a slot's index */

/* How many workers of @queue have their bit in one of its bitmaps. */
uint32_t nu_crew_count(const struct queue *queue, enum crew_bitmap which);

/* Whether any worker, other than the one in slot @except, may hold a job. */
bool nu_crew_has_holder(const struct queue *queue, uint32_t except);

/*
 * The living worker, @among those in a bitmap, that a blocked put is to name as in its way. That is
 * the one with the most hopeful lead, as wait/deadlock.h ranks them; or 0 if there is none.
 */
nudge_id nu_crew_choose_to_await(const struct queue *queue, enum crew_bitmap among,
                                 struct roster *roster);

/* Makes sure that there is a lookout, if any worker other than the one in slot @except is fit. */
void nu_crew_post_lookout(const struct queue *queue, struct roster *roster, uint32_t except);

/* A job waits: calls a worker, and posts another as the lookout. */
void nu_crew_call(const struct queue *queue, struct roster *roster);

/* Has the next calls go to the worker in slot @index, whose caches are warm. */
void nu_crew_prefer(const struct queue *queue, uint32_t index);

/* Marks each idle worker that has not answered a call, so that the next goes to another. */
void nu_crew_mark_slow(const struct queue *queue);

/* == The lookout's own side == */

/* Whether the word names slot @index, on duty or only appointed. */
bool nu_crew_is_lookout(const struct queue *queue, uint32_t index);

/* Whether some fit worker is on duty, and as of @tick has not missed its rounds. */
bool nu_crew_has_lookout(const struct queue *queue, uint64_t tick);

/* For the worker in slot @index itself. Going on duty displaces any other lookout. */
void nu_crew_go_on_duty(const struct queue *queue, uint32_t index, uint64_t tick);
void nu_crew_go_off_duty(const struct queue *queue, uint32_t index);

#endif
