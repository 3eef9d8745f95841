/*
 * streak.h: a publisher's latest batches, as far as they lie next to each other in the log and had
 * one audience.
 *
 * Each record says how many bytes its publisher had sent before it. So what a member of that
 * audience is owed of a streak is one subtraction, where a count would look at every record. And
 * any other member is owed nothing of it.
 */
#ifndef NUDGE_CHANNEL_STREAK_H
#define NUDGE_CHANNEL_STREAK_H

#include <stdbool.h>
#include <stdint.h>

/* The positions from `start` up to `end`. */
struct streak {
	uint64_t start, end;
	uint32_t sent; /* bytes that the publisher has ever committed; it wraps, as in a record */
};

/* The publisher has committed a record of @size bytes at @position. */
static inline void streak_add(struct streak *streak, uint64_t position, uint32_t size)
{
	if (position != streak->end)
		streak->start = position;
	streak->end = position + 1;
	streak->sent += size;
}

/* The audience has changed, or the subscriptions have. */
static inline void streak_break(struct streak *streak)
{
	streak->start = streak->end;
}

/* Whether the range from @from up to @to is not empty, and lies wholly in the streak. */
static inline bool streak_has(const struct streak *streak, uint64_t from, uint64_t to)
{
	return streak->start <= from && from < to && to <= streak->end;
}

#endif
