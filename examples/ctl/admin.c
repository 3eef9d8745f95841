/* admin.c: the commands create, remove and reap, which change a bus without joining it. */
#include <errno.h>
#include <inttypes.h>
#include <nudge_jobs.h>
#include <stdio.h>
#include <stdlib.h>

#include "commands.h"
#include "common/log.h"
#include "common/named_bus.h"
#include "output.h"
#include "session.h"

int run_create(const struct request *request)
{
	const uint64_t *value = request->value;
	struct nudge_bus_options options = {
		.size = sizeof options,
		.flags = request->given[OPT_IF_MISSING] ? 0 : NUDGE_BUS_EXCLUSIVE,
		.members = value[OPT_MEMBERS],
		.subscriptions = value[OPT_SUBSCRIPTIONS],
		.max_payload = value[OPT_MAX_PAYLOAD],
		.max_batch = value[OPT_MAX_BATCH],
		.queue_size = value[OPT_QUEUE_SIZE],
		.backlog_limit = value[OPT_BACKLOG_LIMIT],
		.backlog_size = value[OPT_BACKLOG_SIZE],
		.mode = value[OPT_MODE],
		.group = value[OPT_GROUP],
		.queues = value[OPT_QUEUES],
		.queue_jobs = value[OPT_QUEUE_JOBS],
		.max_job = value[OPT_MAX_JOB],
	};
	struct nudge_bus *bus;

	if (request->given[OPT_GROUP]) {
		options.flags |= NUDGE_BUS_GROUP;
		options.mode = options.mode ? options.mode : 0660;
	}

	int error = nudge_bus_open(request->path, &options, &bus);
	if (error == -EINVAL)
		return complain(EXIT_USAGE, "these limits make no bus; try smaller ones, or fewer");
	if (error == -ENOENT)
		return complain(EXIT_FAILURE, "cannot create the bus %s: make its parent directory",
		                request->path);
	if (error == -EACCES)
		return complain(EXIT_FAILURE,
		                "cannot create the bus %s: %s; choose a directory of your own, or "
		                "accept a shared bus with the --group or --mode that it has",
		                request->path, nudge_strerror(error));
	if (error < 0)
		return bus_failure("create", request->path, error);
	nudge_bus_close(bus);
	return EXIT_SUCCESS;
}

static int check_no_jobs(const struct nudge_bus *bus, const char *path)
{
	struct nudge_bus_options limits = NUDGE_BUS_OPTIONS_INIT;
	struct nudge_queue_info info = NUDGE_QUEUE_INFO_INIT;

	nudge_bus_limits(bus, &limits);
	for (uint32_t index = 0; index < limits.queues; index++)
		if (nudge_queue_describe(bus, index, &info) == 0 && (info.waiting || info.held))
			return complain(EXIT_FAILURE,
			                "the bus %s has %" PRIu32 " jobs on the queue '%s'; "
			                "work them off, or use --force",
			                path, info.waiting + info.held, info.name);
	return EXIT_SUCCESS;
}

/*
 * A bus that cannot be opened counts as unused, so that a damaged one can be removed. That is not
 * so for one of another format, whose members we cannot see.
 */
static int check_unused(const char *path)
{
	struct nudge_bus_options options = {.size = sizeof options, .flags = NUDGE_BUS_EXISTING};
	struct nudge_bus *bus;
	struct member_row *rows;
	int error = nudge_bus_open(path, &options, &bus);

	if (error == -EPROTONOSUPPORT || error == -ETXTBSY)
		return complain(EXIT_FAILURE,
		                "the bus %s may be in use by another release; stop the processes "
		                "that have it open, or use --force",
		                path);
	if (error < 0)
		return EXIT_SUCCESS;

	int count = list_members(bus, &rows);
	int status = EXIT_SUCCESS;

	for (int i = 0; i < count && status == EXIT_SUCCESS; i++)
		if (rows[i].info.alive)
			status = complain(EXIT_FAILURE,
			                  "the bus %s is in use by '%s' (pid %" PRId32
			                  "); stop its members, or use --force",
			                  path, rows[i].info.name, rows[i].info.pid);
	free(rows);
	if (status == EXIT_SUCCESS)
		status = check_no_jobs(bus, path);
	nudge_bus_close(bus);
	return status;
}

int run_remove(const struct request *request)
{
	bool force = request->given[OPT_FORCE];

	if (!force && check_unused(request->path) != EXIT_SUCCESS)
		return EXIT_FAILURE;

	int result = nudge_bus_remove(request->path);
	if (result < 0 && !(force && result == -ENOENT))
		return bus_failure("remove", request->path, result);
	if (result > 0)
		log_line("%d unfinished jobs went with the bus %s", result, request->path);
	return EXIT_SUCCESS;
}

int run_reap(const struct request *request)
{
	struct nudge_bus *bus = session_open(request->path);

	if (!bus)
		return EXIT_FAILURE;

	int count = nudge_reap(bus, 0);
	if (count < 0)
		return bus_failure("reap", request->path, count);
	printf(request->given[OPT_JSON] ? "{\"reaped\":%d}\n" : "reaped %d\n", count);
	return EXIT_SUCCESS;
}
