/* describe.c: counting a queue's jobs and workers, without disturbing them. */
#include "base/sized.h"
#include "job/crew.h"
#include "job/ring.h"

int nudge_queue_describe(const struct nudge_bus *bus, uint32_t index, struct nudge_queue_info *info)
{
	struct queue queue;

	if (!bus || index >= bus->layout.queues || !sized_length(info))
		return -EINVAL;
	nu_queue_locate(&queue, bus, index);
	if (!nu_queue_read_name(&queue))
		return -ENOENT;
	struct nudge_queue_info ours = {
		.workers = nu_crew_count(&queue, CREW_WORKERS),
		.idle = nu_crew_count(&queue, CREW_IDLE),
	};

	for (uint32_t cell = 0; cell < queue.size; cell++) {
		enum cell_state state = ring_state(ring_word(&queue, cell));

		ours.waiting += state == CELL_READY;
		ours.held += state == CELL_HELD;
	}
	memcpy(ours.name, queue.name, sizeof ours.name);
	return sized_write(info, &ours, sizeof ours);
}
