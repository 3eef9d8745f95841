/* ring.c: the steps that move a job through its cell. */
#include "job/ring.h"

#include <errno.h>
#include <string.h>

#include "os/cpu.h"

#define NO_POSITION UINT64_MAX
#define MAX_POSITION (UINT64_C(1) << 61) /* only a damaged queue gets this far */

/* A miss on a cell would stall the next atomic, so cells are fetched this many jobs ahead. */
#define AHEAD 4

static uint64_t word_of(enum cell_state state, uint64_t value)
{
	return FIELD_PUT(value, CELL_VALUE) | FIELD_PUT(state, CELL_STATE);
}

static uint32_t cell_of(const struct queue *queue, uint64_t position)
{
	return position & (queue->size - 1);
}

static struct cell *cell_at(const struct queue *queue, uint32_t cell)
{
	return (struct cell *)(queue->cells + (size_t)cell * queue->bus->layout.cell_size);
}

/* The position of the job that waits in a cell that has this @word, if one does. */
static uint64_t position_in(uint64_t word)
{
	return ring_state(word) == CELL_READY ? FIELD_GET(word, CELL_VALUE) : NO_POSITION;
}

static uint64_t load_head(const struct queue *queue)
{
	return LOAD(queue->shared->head, seq_cst); /* [passed] */
}

static uint64_t load_passed(const struct queue *queue)
{
	return LOAD(queue->shared->passed, seq_cst); /* [passed] */
}

/* A job below this is a stray. */
static uint64_t first_in_ring(const struct queue *queue)
{
	return max64(load_head(queue), load_passed(queue));
}

static void count_stray(const struct queue *queue)
{
	FETCH_ADD(queue->shared->strays, 1, seq_cst); /* [passed] [crew] */
}

static void fetch_ahead(const struct queue *queue, uint64_t position)
{
	char *cell = (char *)cell_at(queue, cell_of(queue, position + AHEAD));

	cpu_prefetch_for_write(cell);
	cpu_prefetch_for_write(cell + LINE);
}

/* == Putting == */

/* The first position from @tail on whose cell is free, unless the ring's oldest job comes first. */
static uint64_t first_free(const struct queue *queue, uint64_t tail)
{
	for (uint64_t position = tail; position - tail < queue->size; position++) {
		uint64_t word = ring_word(queue, cell_of(queue, position));

		if (ring_state(word) == CELL_FREE)
			return position;
		if (ring_state(word) == CELL_READY && position_in(word) >= load_head(queue))
			break;
	}
	return NO_POSITION;
}

/* Gets a @position and its cell. Each failed CAS is another member's progress. */
static int claim(const struct queue *queue, uint64_t writing, uint64_t *position)
{
	for (;;) {
		uint64_t tail = ring_tail(queue);

		if (tail >= MAX_POSITION)
			return -EBADMSG;
		*position = first_free(queue, tail);
		if (*position == NO_POSITION && tail == ring_tail(queue))
			return -EAGAIN;
		if (*position == NO_POSITION ||
		    !CAS(queue->shared->tail, tail, *position + 1, seq_cst)) /* [crew] */
			continue;
		/* If the cell is no longer free, the position stays unused and we get another. */
		uint64_t word = ring_word(queue, cell_of(queue, *position));

		if (ring_state(word) == CELL_FREE && /* [cell] */
		    CAS(queue->words[cell_of(queue, *position)], word, writing, seq_cst))
			return 0;
	}
}

int nu_ring_put(const struct queue *queue, const struct nudge_job *job)
{
	uint64_t writing = word_of(CELL_WRITING, job->sender), position;
	int error = claim(queue, writing, &position);

	if (error)
		return error;
	struct cell *cell = cell_at(queue, cell_of(queue, position));

	STORE(cell->position, position, relaxed);
	cell->sender = job->sender;
	cell->tag = job->tag;
	cell->size = (uint32_t)job->size;
	cell->attempts = 0;
	if (job->size)
		memcpy(cell->data, job->data, job->size);
	cell->data[job->size] = '\0';
	/* [cell] [passed] [crew] The commit. It fails only if we have been taken for dead. */
	if (!CAS(queue->words[cell_of(queue, position)], writing, word_of(CELL_READY, position),
	         seq_cst))
		return -EIDRM;
	if (unlikely(position < load_passed(queue)))
		count_stray(queue);
	fetch_ahead(queue, position);
	return 0;
}

/* == Finding == */

/* The oldest job from position @from up to @to, or one at NO_POSITION. It reads no cell twice. */
static struct candidate oldest(const struct queue *queue, uint64_t from, uint64_t to)
{
	struct candidate best = {.position = NO_POSITION};

	for (uint64_t at = from; at < to && at - from < queue->size; at++) {
		uint64_t position = position_in(ring_word(queue, cell_of(queue, at)));

		if (position >= from && position < min64(to, best.position))
			best = (struct candidate){position, cell_of(queue, at), false};
		if (position == at)
			break;
	}
	return best;
}

/* The oldest job from head on. Before it passes over any position, it raises `passed`. */
static struct candidate next_in_ring(const struct queue *queue)
{
	for (;;) {
		uint64_t passed = load_passed(queue), head = load_head(queue);

		/* In a stream this spares us the line of `tail`, which is the producer's. */
		if (position_in(ring_word(queue, cell_of(queue, head))) == head)
			return (struct candidate){head, cell_of(queue, head), false};
		struct candidate next = oldest(queue, head, ring_tail(queue));

		if (next.position == NO_POSITION || next.position <= max64(head, passed))
			return next;
		raise_to(&queue->shared->passed, next.position); /* [passed] */
	}
}

/* Strays are asked for last, so that none is overtaken by a job that was put after it. */
bool nu_ring_find(const struct queue *queue, struct candidate *found)
{
	for (;;) {
		*found = next_in_ring(queue);
		uint64_t strays = LOAD(queue->shared->strays, seq_cst); /* [passed] [crew] */

		if (likely(strays <= LOAD(queue->shared->strays_sought, seq_cst)))
			return found->position != NO_POSITION;
		*found = oldest(queue, 0, first_in_ring(queue));
		found->is_stray = true;
		if (found->position != NO_POSITION)
			return true;
		raise_to(&queue->shared->strays_sought, strays); /* [passed] */
	}
}

/* == Holding == */

int nu_ring_take(const struct queue *queue, struct candidate found, nudge_id holder,
                 struct nudge_job *job)
{
	uint64_t ready = word_of(CELL_READY, found.position);
	struct cell *cell = cell_at(queue, found.cell);

	if (!CAS(queue->words[found.cell], ready, word_of(CELL_HELD, holder), seq_cst)) /* [cell] */
		return 0;
	if (!found.is_stray)
		raise_to(&queue->shared->head, found.position + 1); /* [passed] */
	fetch_ahead(queue, found.position);
	uint32_t size = READ_ONCE(cell->size);

	if (size > queue->bus->layout.max_job || cell->data[size] ||
	    LOAD(cell->position, relaxed) != found.position) {
		nu_ring_finish(queue, found.cell, holder);
		return -EBADMSG;
	}
	cell->attempts += cell->attempts < UINT32_MAX;
	*job = (struct nudge_job){
		.queue = queue->name,
		.data = cell->data,
		.size = size,
		.sender = cell->sender,
		.tag = cell->tag,
		.position = found.position,
		.attempts = cell->attempts,
		.cell = queue->index * queue->size + found.cell,
	};
	return 1;
}

bool nu_ring_holds(const struct queue *queue, uint32_t cell, uint64_t position, nudge_id holder)
{
	return ring_word(queue, cell) == word_of(CELL_HELD, holder) &&
	       LOAD(cell_at(queue, cell)->position, relaxed) == position;
}

bool nu_ring_finish(const struct queue *queue, uint32_t cell, nudge_id holder)
{
	uint64_t held = word_of(CELL_HELD, holder);

	return CAS(queue->words[cell], held, 0, seq_cst); /* [cell] [waiters] */
}

/* The owner is the caller or has gone, so a @word that is still there is of the same job. */
bool nu_ring_release(const struct queue *queue, uint32_t cell, uint64_t word)
{
	uint64_t ready = word_of(CELL_READY, LOAD(cell_at(queue, cell)->position, relaxed));
	bool has_job = ring_state(word) == CELL_HELD;

	if (!CAS(queue->words[cell], word, has_job ? ready : 0, seq_cst)) /* [cell] [passed] */
		return false;
	if (has_job)
		count_stray(queue);
	return true;
}

void nu_ring_count_if_stray(const struct queue *queue, uint64_t word)
{
	if (position_in(word) < first_in_ring(queue))
		count_stray(queue);
}

bool nu_ring_is_unused(const struct queue *queue)
{
	for (uint32_t cell = 0; cell < queue->size; cell++)
		if (ring_state(ring_word(queue, cell)) != CELL_FREE)
			return false;
	return true;
}
