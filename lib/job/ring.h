/*
 * ring.h: a queue's jobs, each in a cell of a ring. A cell's word says all about its state:
 *
 *	63                                     2 1     0
 *	| READY: its position; else a member's id | state |
 *
 *	FREE --claim--> WRITING --put--> READY --take--> HELD --done--> FREE
 *	                                   ^--- give back ---'
 *
 * A producer gets a position by moving `tail`, and workers follow with `head`. Neither waits for a
 * cell that another member has: it passes over it. A job that is READY where workers have already
 * passed is a stray. Whoever makes one counts it, and workers then search every cell.
 *
 * [cell] A word is seq_cst. READY releases the job to its taker, and FREE the cell to a producer.
 *
 * [passed] A worker raises `passed`, then looks again at the cells that it is about to pass. A
 * producer writes READY, then reads `passed`. All are seq_cst, so the job is seen or is counted.
 */
#ifndef NUDGE_JOB_RING_H
#define NUDGE_JOB_RING_H

#include "base/packed.h"
#include "job/queue.h"
#include "nudge_jobs.h"

FIELD(CELL_STATE, 0, 2);
FIELD(CELL_VALUE, FIELD_END(CELL_STATE), 62);

enum cell_state {
	CELL_FREE,
	CELL_WRITING,
	CELL_READY = CELL_HAS_JOB,
	CELL_HELD
};

/* A READY cell, as it was seen. */
struct candidate {
	uint64_t position;
	uint32_t cell;
	bool is_stray;
};

/* Here and below, a @cell must be less than the queue's `size`. */
static inline uint64_t ring_word(const struct queue *queue, uint32_t cell)
{
	return LOAD(queue->words[cell], seq_cst); /* [cell] [passed] [crew] [waiters] */
}

static inline enum cell_state ring_state(uint64_t word)
{
	return FIELD_GET(word, CELL_STATE);
}

/* The member that has the cell, or 0. In a damaged segment it may be any number. */
static inline nudge_id ring_owner(uint64_t word)
{
	bool is_owned = ring_state(word) == CELL_WRITING || ring_state(word) == CELL_HELD;

	return is_owned ? FIELD_GET(word, CELL_VALUE) : 0;
}

static inline uint64_t ring_tail(const struct queue *queue)
{
	return LOAD(queue->shared->tail, seq_cst); /* [crew] */
}

/*
 * Puts a job with the `data`, `size`, `tag` and `sender` of @job, whose size the caller has checked
 * against `max_job`. Returns 0, -EAGAIN if the ring is full, -EIDRM or -EBADMSG.
 */
int nu_ring_put(const struct queue *queue, const struct nudge_job *job);

/* Finds the oldest job that waits. Returns false if there is none. */
bool nu_ring_find(const struct queue *queue, struct candidate *found);

/*
 * Makes what was @found the @holder's, and fills in @job. Returns 1; 0 if another worker came
 * first; or -EBADMSG for a damaged job, which is thrown away.
 */
int nu_ring_take(const struct queue *queue, struct candidate found, nudge_id holder,
                 struct nudge_job *job);

/* Whether @holder has the job of @position in @cell. */
bool nu_ring_holds(const struct queue *queue, uint32_t cell, uint64_t position, nudge_id holder);

/* Frees a @cell that @holder has. Returns false if it had been taken for dead. */
bool nu_ring_finish(const struct queue *queue, uint32_t cell, nudge_id holder);

/*
 * Takes @cell from the owner in its @word, which must be the caller or have gone. A held job waits
 * again, and half a job is thrown away. Returns false if the cell's word has changed.
 */
bool nu_ring_release(const struct queue *queue, uint32_t cell, uint64_t word);

/* Counts the job in a READY @word if it is a stray, since its maker may have died first. */
void nu_ring_count_if_stray(const struct queue *queue, uint64_t word);

/* Whether every cell is free. */
bool nu_ring_is_unused(const struct queue *queue);

#endif
