/* handover.c: a channel keeps order, so the worker's count says which sockets it has taken. */
#include "supervisor/handover.h"

#include <unistd.h>

#include "process/sockets.h"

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
	handover->released += count;
}

void handover_release(struct handover *handover, const struct post *post)
{
	size_t taken = post->taken - handover->released;

	close_oldest(handover, taken < count_held(handover) ? taken : count_held(handover));
}

bool handover_send(struct handover *handover, struct post *post, int fd)
{
	handover_release(handover, post);
	/* A worker that lags must not use up the files that we need to serve the others. */
	if (count_held(handover) > 0 && nearly_out_of_files(fd))
		return false;
	if (send_fd(handover->channel, fd) < 0)
		return false;
	buffer_append(&handover->held, &fd, sizeof fd);
	post->sockets++;
	return true;
}

void handover_end(struct handover *handover)
{
	close_oldest(handover, count_held(handover));
	buffer_free(&handover->held);
	if (handover->channel >= 0)
		close(handover->channel);
	*handover = (struct handover){.channel = -1};
}
