/* stats.c: adding up the slots' counters. They order nothing, so everything here is relaxed. */
#include "base/sized.h"
#include "channel/backlog.h"
#include "channel/lag.h"

/* The sums are those of enum counter, and then this one. */
#define WAKE_CALLS COUNTERS
#define SUMS (COUNTERS + 1)

static void sum_counters(const struct nudge_bus *bus, uint64_t sums[SUMS])
{
	memset(sums, 0, SUMS * sizeof *sums);
	for (uint32_t i = 0, n = bus_slots_used(bus); i < n; i++) {
		for (int counter = 0; counter < COUNTERS; counter++)
			sums[counter] += LOAD(bus->slots[i].counters[counter], relaxed);
		sums[WAKE_CALLS] += LOAD(bus->slots[i].wake_calls, relaxed);
	}
}

/* Only a slot's owner may write its counters, so a reset just notes where they stand. */
int nudge_stats_reset(struct nudge_bus *bus)
{
	uint64_t sums[SUMS];

	if (!bus)
		return -EINVAL;
	sum_counters(bus, sums);
	for (int i = 0; i < SUMS; i++)
		STORE(bus->header->baseline[i], sums[i], relaxed);
	return 0;
}

static uint64_t count_locked(const struct nudge_bus *bus, const struct pool *pool, uint32_t blocks)
{
	uint64_t locked = 0;

	for (uint32_t i = 0; i < blocks; i++)
		locked += block_holder(bus, &pool->labels[i]) != 0;
	return locked;
}

int nudge_stats_read(const struct nudge_bus *bus, struct nudge_stats *stats)
{
	uint64_t sums[SUMS];

	if (!bus)
		return -EINVAL;
	sum_counters(bus, sums);
	for (int i = 0; i < SUMS; i++)
		sums[i] -= min64(sums[i], LOAD(bus->header->baseline[i], relaxed));
	struct nudge_stats ours = {
		.necessary_wakeups = sums[COUNT_NECESSARY],
		.unnecessary_wakeups = sums[COUNT_UNNECESSARY],
		/* Only a member that is woken can tell that the filter erred, so it counts that. */
		.signaled_needed =
			sums[COUNT_SIGNALED] - min64(sums[COUNT_SIGNALED], sums[COUNT_UNCERTAIN]),
		.signaled_uncertain = sums[COUNT_UNCERTAIN],
		.avoided_wakeups = sums[COUNT_AVOIDED],
		.already_advancing = sums[COUNT_ADVANCING],
		.already_ahead = sums[COUNT_AHEAD],
		.wake_calls = sums[WAKE_CALLS],
		.position = log_end(bus),
		.queue_capacity = bus->log.size,
		.backlog_used = (uint64_t)nu_backlog_count_unspent(bus) * BLOCK_SIZE,
		.blocks_held = count_locked(bus, &bus->small, bus->small.count) +
	                       count_locked(bus, &bus->large, bus->large.count) +
	                       count_locked(bus, &bus->backlog, backlog_blocks(bus)),
	};

	for (uint32_t i = 0, n = bus_slots_used(bus); i < n; i++)
		if (slot_member(bus, i)) {
			ours.members++;
			ours.queue_used = max64(ours.queue_used,
			                        lag_in_log(bus, &bus->slots[i], ours.position));
		}
	return sized_write(stats, &ours, sizeof ours);
}
