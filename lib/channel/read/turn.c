/* turn.c: the steps of a turn. */
#include "channel/read/turn.h"

/* So that a host that publishes a few replies to itself as it reads gets them in the same turn. */
#define OVERTIME_BYTES 2048

/* Relaxed: a later call will see a reason that this one misses. */
static bool other_work_waits(const struct seat *seat, uint64_t due, uint64_t acked)
{
	return LOAD(*seat->pending, relaxed) || due > acked;
}

bool nu_turn_advance(struct turn *turn, const struct reader *reader, uint64_t due, uint64_t acked)
{
	const struct seat *seat = reader->seat;
	uint32_t state = LOAD(turn->state, relaxed);
	uint64_t done = reader_done(reader);

	/* A signal handler has taken a later barrier, whose messages may lie past the horizon. */
	if (state >= TURN_CLOSING && due != turn->barrier)
		state = TURN_END_WANTED;
	if (state == TURN_END_WANTED ||
	    (state == TURN_OPEN && other_work_waits(seat, due, acked))) {
		turn->barrier = due;
		turn->horizon = log_end(seat->bus);
		STORE(turn->state, TURN_CLOSING, relaxed);
	} else if (state == TURN_CLOSING && done >= turn->horizon) {
		turn->overtime = 0;
		STORE(turn->state, TURN_OVERTIME, relaxed);
	} else if (state == TURN_OVERTIME) {
		/* A gap fills nothing, and must count all the same. */
		turn->overtime += max64(reader->inbox.filled, LINE);
		return turn->overtime >= OVERTIME_BYTES && log_is_filled(seat->bus, done);
	}
	return false;
}
