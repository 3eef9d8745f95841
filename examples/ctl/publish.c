/*
 * publish.c: the commands publish and put, for an argument, all of standard input, or each of its
 * lines. They never hold more input than the bus's limits allow.
 */
#include <errno.h>
#include <inttypes.h>
#include <nudge_jobs.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "commands.h"
#include "common/clock.h"
#include "common/log.h"
#include "output.h"
#include "session.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define READ_AHEAD 65536 /* bytes of input beyond the largest payload */

struct publisher {
	const struct request *request;
	struct nudge_bus *bus;
	struct nudge_bus_options limits;
	struct nudge_member *me;
	struct nudge_batch *batch;
	bool puts_jobs;
	uint64_t line; /* of the input, counting from 1; 0 unless it is split into lines */
	char unpublished[64];
};

/* The subject of "... published" in an error, which tells the user where to start again. */
static const char *unpublished(struct publisher *p)
{
	if (p->line && !p->request->given[OPT_BATCH])
		snprintf(p->unpublished, sizeof p->unpublished,
		         "line %" PRIu64 " and what follows was not", p->line);
	else
		snprintf(p->unpublished, sizeof p->unpublished, "nothing was");
	return p->unpublished;
}

static int explain_refusal(struct publisher *p)
{
	struct nudge_member_info info = {.size = sizeof info};

	if (session_over())
		return EXIT_FAILURE;
	if (nudge_describe(p->bus, nudge_held_by(p->me), &info) < 0)
		return complain(EXIT_FAILURE,
		                "%s published: the bus is full; see who lags in nudgectl members",
		                unpublished(p));
	return complain(EXIT_FAILURE,
	                "%s published: member '%s' (pid %" PRId32 ") is too far behind; "
	                "resume or stop it, or raise --timeout",
	                unpublished(p), info.name, info.pid);
}

/* Publish the batch, waiting for room until --timeout, and empty it. */
static int publish_batch(struct publisher *p)
{
	int64_t deadline = deadline_of(p->request, 10 * SECOND);
	int result;

	while ((result = nudge_publish_batch(p->me, p->batch, 0)) == -EAGAIN)
		if (!session_wait(deadline))
			return explain_refusal(p);
	if (result < 0)
		return bus_failure("publish on", p->request->path, result);
	if (result > 0)
		log_line("published, but %d subscribers could not be woken; "
		         "run as their user and in their pid namespace",
		         result);
	nudge_batch_rewind(p->batch, 0);
	return EXIT_SUCCESS;
}

/* Put one job, waiting for room until --timeout. */
static int put_job(struct publisher *p, const char *data, size_t size)
{
	const struct request *request = p->request;
	int64_t deadline = deadline_of(request, 10 * SECOND);
	int error;

	while ((error = nudge_job_put(p->me, request->operands[0], data, size,
	                              request->value[OPT_TAG], 0)) == -EAGAIN)
		if (!session_wait(deadline))
			return session_over() ? EXIT_FAILURE
			                      : complain(EXIT_FAILURE,
			                                 "%s put: the queue is full; "
			                                 "start a worker, or raise --timeout",
			                                 unpublished(p));
	if (error == -EMSGSIZE)
		return complain(EXIT_FAILURE,
		                "%s put: a job is over this bus's limit of %" PRIu32
		                " bytes; create the bus with a larger --max-job",
		                unpublished(p), p->limits.max_job);
	return error ? bus_failure("put a job on", request->path, error) : EXIT_SUCCESS;
}

/* Add a message to the batch, and publish that at once unless there is to be only one. */
static int add(struct publisher *p, const char *data, size_t size)
{
	if (p->puts_jobs)
		return put_job(p, data, size);

	int error = nudge_batch_add(p->batch, p->request->operands[0], data, size,
	                            p->request->value[OPT_TAG]);

	if (error == -EMSGSIZE || error == -E2BIG) {
		bool one = error == -EMSGSIZE;

		return complain(EXIT_FAILURE,
		                "%s published: a %s is over this bus's limit of %" PRIu32
		                " bytes; split it, or create the bus with a larger --max-%s",
		                unpublished(p), one ? "payload" : "batch",
		                one ? p->limits.max_payload : p->limits.max_batch,
		                one ? "payload" : "batch");
	}
	if (error < 0)
		return bus_failure("publish on", p->request->path, error);
	return p->request->given[OPT_BATCH] ? EXIT_SUCCESS : publish_batch(p);
}

/* A byte order mark and a CR at the end are no part of a line, and a blank line is skipped. */
static int add_line(struct publisher *p, const char *text, size_t size)
{
	const size_t mark = strlen(BYTE_ORDER_MARK);

	if (++p->line == 1 && size >= mark && memcmp(text, BYTE_ORDER_MARK, mark) == 0) {
		text += mark;
		size -= mark;
	}
	if (size > 0 && text[size - 1] == '\r')
		size--;
	for (size_t i = 0; i < size; i++)
		if (text[i] != ' ' && text[i] != '\t')
			return add(p, text, size);
	return EXIT_SUCCESS;
}

/* Add the complete lines in @buffer, and move the rest to its start. */
static int add_lines(struct publisher *p, char *buffer, size_t *size)
{
	char *start = buffer, *end = buffer + *size;

	for (char *stop; (stop = memchr(start, '\n', end - start)); start = stop + 1)
		if (add_line(p, start, stop - start) != EXIT_SUCCESS)
			return EXIT_FAILURE;
	*size = end - start;
	memmove(buffer, start, *size);
	return EXIT_SUCCESS;
}

/*
 * As read(), but it explains an error. A signal's handler sends us a reason, so polling the
 * member's fd too catches a signal that comes just before we would block.
 */
static ssize_t read_input(struct publisher *p, char *buffer, size_t room)
{
	struct pollfd fds[] = {{STDIN_FILENO, POLLIN, 0}, {nudge_fd(p->me), POLLIN, 0}};

	do {
		poll(fds, COUNT(fds), -1);
		session_wait(0);
		if (session_over())
			return -1;
	} while (!fds[0].revents);

	ssize_t got = read(STDIN_FILENO, buffer, room);
	if (got < 0)
		return complain(-1, "cannot read standard input: %s", strerror(errno));
	/* A pipeline can outlive its bus. */
	return session_check() == EXIT_SUCCESS ? got : -1;
}

static int publish_input(struct publisher *p, bool by_line)
{
	size_t capacity = (p->puts_jobs ? p->limits.max_job : p->limits.max_payload) + READ_AHEAD;
	size_t size = 0;
	char *buffer = malloc(capacity);
	int status = EXIT_SUCCESS;
	ssize_t got = 1;

	if (!buffer)
		return complain(EXIT_FAILURE, "out of memory");
	if (isatty(STDIN_FILENO))
		log_line("reading from the terminal; end with Ctrl-D");
	/* A full buffer ends the loop too, and is then refused for its size. */
	while (status == EXIT_SUCCESS && got > 0 && size < capacity) {
		got = read_input(p, buffer + size, capacity - size);
		if (got < 0) {
			status = EXIT_FAILURE;
			break;
		}
		size += got;
		if (by_line)
			status = add_lines(p, buffer, &size);
	}
	if (status == EXIT_SUCCESS)
		status = by_line ? add_line(p, buffer, size) : add(p, buffer, size);
	free(buffer);
	return status;
}

static int run(const struct request *request, bool puts_jobs)
{
	struct publisher p = {
		.request = request, .puts_jobs = puts_jobs, .limits.size = sizeof p.limits};
	const char *payload = request->operand_count > 1 ? request->operands[1] : NULL;
	bool by_line = request->given[OPT_LINES] || request->given[OPT_BATCH];

	if (payload && by_line)
		return complain(
			EXIT_USAGE,
			puts_jobs ? "--lines reads standard input; give no job"
				  : "--lines and --batch read standard input; give no payload");
	if ((puts_jobs ? check_queue : check_channel)(request->operands[0]) != EXIT_SUCCESS)
		return EXIT_USAGE;
	p.bus = session_open(request->path);
	p.me = p.bus ? session_join(NULL, 0) : NULL;
	if (!p.me)
		return EXIT_FAILURE;
	nudge_bus_limits(p.bus, &p.limits);

	int status = nudge_batch_create(p.bus, 0, &p.batch);
	if (status < 0)
		return bus_failure("publish on", request->path, status);
	status = payload ? add(&p, payload, strlen(payload)) : publish_input(&p, by_line);
	if (status == EXIT_SUCCESS && nudge_batch_mark(p.batch) > 0)
		status = publish_batch(&p);
	nudge_batch_destroy(p.batch);
	return status;
}

int run_publish(const struct request *request)
{
	return run(request, false);
}

int run_put(const struct request *request)
{
	return run(request, true);
}
