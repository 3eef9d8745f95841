/*
 * handover.c: sends clients to a worker. They arrive in order, so the worker's count of those that
 * it has taken says which ones the supervisor can close.
 */
#include "supervisor/handover.h"

#include <unistd.h>

#include "common/clock.h"
#include "common/fds.h"
#include "process/pass_fd.h"
#include "process/refuse.h"

bool handover_begin(struct handover *handover)
{
	int ends[2];

	if (make_socket_pair(ends) < 0)
		return false;
	*handover = (struct handover){.our_end = ends[0], .workers_end = ends[1]};
	return true;
}

static size_t count_held(const struct handover *handover)
{
	return handover->held.size / sizeof(int);
}

static void close_oldest(struct handover *handover, size_t count)
{
	if (count == 0)
		return;
	for (size_t i = 0; i < count; i++)
		close(((const int *)handover->held.data)[i]);
	buffer_consume(&handover->held, count * sizeof(int));
	handover->closed += count;
	handover->since = now();
}

void handover_close_taken(struct handover *handover, const struct worker_record *worker)
{
	size_t taken = worker->taken - handover->closed;

	close_oldest(handover, taken < count_held(handover) ? taken : count_held(handover));
}

bool handover_send(struct handover *handover, struct worker_record *worker, int fd)
{
	handover_close_taken(handover, worker);
	/* A worker that lags must not use up the files that we need to serve the others. */
	if (count_held(handover) > 0 && nearly_out_of_files(fd))
		return false;
	if (send_fd(handover->our_end, fd) < 0)
		return false;
	if (!handover_pending(handover))
		handover->since = now();
	buffer_append(&handover->held, &fd, sizeof fd);
	worker->sockets++;
	return true;
}

int handover_take_back(struct handover *handover, struct worker_record *worker)
{
	int fd = has_free_file() ? receive_fd(handover->workers_end) : -1;

	if (fd >= 0) {
		worker->taken++;
		worker->sockets--;
		handover_close_taken(handover, worker);
	}
	return fd;
}

void handover_end(struct handover *handover)
{
	close_oldest(handover, count_held(handover));
	buffer_free(&handover->held);
	close_fd(&handover->our_end);
	close_fd(&handover->workers_end);
	*handover = NO_HANDOVER;
}
