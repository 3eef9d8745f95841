/* mqueue.c: a POSIX message queue for the jobs, and a second for their acknowledgements. */
#include <fcntl.h>
#include <mqueue.h>
#include <stdio.h>
#include <unistd.h>

#include "carrier.h"
#include "harness/children.h"
#include "harness/fatal.h"

static mqd_t jobs, acks;

/* As deep as we may make it. It is unlinked at once, and the crew inherits it. */
static mqd_t make_queue(long size)
{
	char name[64];
	mqd_t queue = -1;

	snprintf(name, sizeof name, "/nudge-bench-%d", (int)getpid());
	for (long depth = JOBS_WAITING; queue < 0 && depth; depth--)
		queue = mq_open(name, O_RDWR | O_CREAT | O_EXCL, 0600,
		                &(struct mq_attr){.mq_maxmsg = depth, .mq_msgsize = size});
	if (queue >= 0)
		mq_unlink(name);
	return queue;
}

static void close_queues(void)
{
	mq_close(jobs);
	mq_close(acks);
}

static const char *open_queues(void)
{
	jobs = make_queue(JOB_SIZE);
	acks = make_queue(sizeof(uint64_t));
	children_on_stop(close_queues);
	return jobs < 0 || acks < 0 ? "this system gives no message queues" : NULL;
}

static void join(int role)
{
	(void)role;
}

static void send_on(mqd_t queue, const void *data, size_t size)
{
	if (mq_send(queue, data, size, 0) != 0)
		fatal_errno("mq_send");
}

static size_t receive_on(mqd_t queue, void *data, size_t room)
{
	ssize_t size = mq_receive(queue, data, room, NULL);

	if (size < 0)
		fatal_errno("mq_receive");
	return size;
}

static void put(const void *job)
{
	send_on(jobs, job, JOB_SIZE);
}

static const void *take(size_t *size)
{
	static char job[JOB_SIZE];

	*size = receive_on(jobs, job, sizeof job);
	return job;
}

static void acknowledge(uint64_t stamp)
{
	send_on(acks, &stamp, sizeof stamp);
}

static uint64_t collect(void)
{
	uint64_t stamp;

	receive_on(acks, &stamp, sizeof stamp);
	return stamp;
}

const struct carrier mqueue_carrier = {.open = open_queues,
                                       .join = join,
                                       .leave = close_queues,
                                       .put = put,
                                       .take = take,
                                       .acknowledge = acknowledge,
                                       .collect = collect};
