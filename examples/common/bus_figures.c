/* bus_figures.c: one row for each field of struct nudge_stats, and for each limit. */
#include "common/bus_figures.h"

#include "common/macros.h"
#include "common/prometheus.h"

int bus_figures_read(const struct nudge_bus *bus, struct bus_figure figures[BUS_FIGURES])
{
	struct nudge_bus_options limits = {.size = sizeof limits};
	struct nudge_stats stats = {.size = sizeof stats};
	int error = nudge_stats_read(bus, &stats);

	if (error < 0)
		return error;
	nudge_bus_limits(bus, &limits);

	const struct bus_figure all[] = {
		{"members", stats.members, "nudge_bus_members",
	         "Members, with any that died and are not reaped."},
		{"position", stats.position, "nudge_bus_batches_total", "Batches published."},
		{"queue_used", stats.queue_used, "nudge_bus_queue_used_batches",
	         "Batches that the slowest reader has yet to pass."},
		{"queue_capacity", stats.queue_capacity, "nudge_bus_queue_capacity_batches",
	         "The most batches that the queue holds."},
		{"backlog_used", stats.backlog_used, "nudge_bus_backlog_used_bytes",
	         "Memory in use for members that are behind."},
		{"blocks_held", stats.blocks_held, "nudge_bus_blocks_held",
	         "Blocks of memory that are locked for writing."},
		{"wake_calls", stats.wake_calls, "nudge_bus_wake_calls_total",
	         "System calls that woke a member."},
		{"necessary_wakeups", stats.necessary_wakeups, "nudge_bus_necessary_wakeups_total",
	         "Members that were woken and found a message."},
		{"unnecessary_wakeups", stats.unnecessary_wakeups,
	         "nudge_bus_unnecessary_wakeups_total", "Members that were woken and found none."},
		{"signaled_needed", stats.signaled_needed, "nudge_bus_signaled_needed_total",
	         "Subscribers that a publish woke."},
		{"signaled_uncertain", stats.signaled_uncertain,
	         "nudge_bus_signaled_uncertain_total",
	         "Members woken that only seemed to have subscribed."},
		{"avoided_wakeups", stats.avoided_wakeups, "nudge_bus_avoided_wakeups_total",
	         "Subscribers of other channels left undisturbed."},
		{"already_advancing", stats.already_advancing, "nudge_bus_already_advancing_total",
	         "Subscribers that were awake or already woken."},
		{"already_ahead", stats.already_ahead, "nudge_bus_already_ahead_total",
	         "Subscribers that had read past the publish."},
		{"max_members", limits.members, "nudge_bus_max_members", "Slots for members."},
		{"subscriptions", limits.subscriptions, "nudge_bus_expected_subscriptions",
	         "Subscriptions that a member's filter is sized for."},
		{"max_payload", limits.max_payload, "nudge_bus_max_payload_bytes",
	         "The largest payload."},
		{"max_batch", limits.max_batch, "nudge_bus_max_batch_bytes", "The largest batch."},
		{"queue_size", limits.queue_size, "nudge_bus_queue_size_bytes",
	         "Memory of the queue."},
		{"backlog_limit", limits.backlog_limit, "nudge_bus_backlog_limit_bytes",
	         "How far one member may fall behind."},
		{"backlog_size", limits.backlog_size, "nudge_bus_backlog_size_bytes",
	         "Memory for all members that are behind."},
	};

	_Static_assert(COUNT(all) == BUS_FIGURES, "every figure has its row");
	memcpy(figures, all, sizeof all);
	return 0;
}

void bus_figures_export(struct buffer *out, const struct bus_figure figures[BUS_FIGURES],
                        const char *path)
{
	for (const struct bus_figure *each = figures; each < figures + BUS_FIGURES; each++) {
		prometheus_describe(out, each->metric, each->help);
		prometheus_sample(out, each->metric, path ? "bus" : NULL, path, each->value);
	}
}
