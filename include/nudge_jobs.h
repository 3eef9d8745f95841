/* SPDX-License-Identifier: MIT */
/**
 * Job queues: give work to whichever member is free.
 *
 * A job that is put on a named queue goes to one of the queue's workers, which holds it until it is
 * done. If that worker dies or leaves first, another gets the job. The correct loop is:
 *
 *	nudge_job_serve(me, "thumbnails");
 *	while (nudge_wait(me, NUDGE_FOREVER, &reasons) == 0) {
 *		if (nudge_job_take(me, &job) > 0) {
 *			make_thumbnail(job.data, job.size);
 *			nudge_job_done(me, &job);
 *		}
 *		if (reasons & NUDGE_BARRIER)
 *			nudge_barrier_ack(me, nudge_barrier_due(me));
 *	}
 *
 * It takes one job in each turn, so that a busy queue cannot keep it from its other reasons.
 * The rules of nudge.h on errors, threads, fork and time hold here too.
 */
#ifndef NUDGE_JOBS_H
#define NUDGE_JOBS_H

#include "nudge.h"

#ifdef __cplusplus
extern "C" {
#endif

/** A job that a worker holds. Its pointers are valid until the job is done or given back. */
struct nudge_job {
	const char *queue;
	const void *data; /* aligned to 8 bytes, and followed by a NUL that `size` leaves out */
	size_t size;
	nudge_id sender;
	uint64_t tag;      /* the sender's own */
	uint64_t position; /* rises with each put on its queue, though not always by one */
	uint32_t attempts; /* how many times it has been taken, this time included */
	uint32_t cell;     /* the library's own */
};

/**
 * Copy a job to the end of @queue, waiting for room as nudge_publish_wait() does.
 *
 * It wakes one idle worker, or none if one is looking already. After a quiet spell it also wakes a
 * second, as the queue's lookout. A queue's name has 1 to NUDGE_MAX_NAME bytes. The queue is made
 * by the first call that names it, and lasts as long as the bus.
 *
 * Return: 0; -EAGAIN if the queue is still full at @timeout, and then NUDGE_ROOM tells when to try
 *         again; -EMSGSIZE past max_job; -ENAMETOOLONG; -EDQUOT if the bus can have no more
 *         queues; -ENOSPC if a named bus's file system has no room for this one; or -EDEADLK if
 *         for half a second the workers may have been waiting for @me: it is behind with its
 *         messages, or each worker that could make room is @me or is blocked until it acknowledges
 *         or works. Take your reasons, read, and finish some jobs, then try again.
 */
NUDGE_API int nudge_job_put(struct nudge_member *me, const char *queue, const void *data,
                            size_t size, uint64_t tag, int64_t timeout);

/**
 * Make @me a worker of @queue until it leaves, and raise NUDGE_JOB. It may serve several queues.
 *
 * A worker must sleep in nudge_wait(), in a wait set or on nudge_fd(). A signal alone wakes it for
 * jobs, but gives it no timer with which to notice another worker's death.
 *
 * Return: 0, -EEXIST if it serves this one already, or an error of making the queue.
 */
NUDGE_API int nudge_job_serve(struct nudge_member *me, const char *queue);

/**
 * Take the oldest job of one of @me's queues, which have turns, without waiting.
 *
 * Call it after each NUDGE_JOB. A worker is idle, and so is woken for new jobs, from when this
 * returns 0 until it next returns 1. It may hold any number of jobs at once.
 *
 * Return: 1, 0 if there is none for now, or -ENOENT if @me serves no queue.
 */
NUDGE_API int nudge_job_take(struct nudge_member *me, struct nudge_job *job);

/**
 * Remove a @job that @me holds from its queue. It raises NUDGE_JOB, so a loop may take just one job
 * in each turn.
 *
 * Return: 0, or -ENOENT if @me does not hold it.
 */
NUDGE_API int nudge_job_done(struct nudge_member *me, const struct nudge_job *job);

/**
 * Put a @job that @me holds back in its old place, for any worker, @me included. It cannot be
 * refused, and raises NUDGE_JOB too.
 *
 * Return: as nudge_job_done().
 */
NUDGE_API int nudge_job_give_back(struct nudge_member *me, const struct nudge_job *job);

/** The state of one queue. Members that have died count until somebody notices. */
struct nudge_queue_info {
	size_t size;
	uint32_t waiting; /* jobs */
	uint32_t held;    /* jobs */
	uint32_t workers;
	uint32_t idle; /* of those workers */
	char name[NUDGE_MAX_NAME + 1];
};

#define NUDGE_QUEUE_INFO_INIT                                                                      \
	{                                                                                          \
		sizeof(struct nudge_queue_info), 0, 0, 0, 0, ""                                    \
	}

/**
 * Describe the queue at @index, which is below the bus's limit on `queues`. Disturbs nobody and
 * needs no member.
 *
 * Return: 0, or -ENOENT if there is none at that index.
 */
NUDGE_API int nudge_queue_describe(const struct nudge_bus *bus, uint32_t index,
                                   struct nudge_queue_info *info);

#ifdef __cplusplus
}
#endif

#endif
