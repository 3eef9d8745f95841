/* SPDX-License-Identifier: MIT */
/*
 * damaged_segment.c: a libFuzzer target. A damaged segment may give errors or garbage, but no
 * crash, no access out of bounds and no endless loop.
 *
 * Random bytes would not get past the header. So each run builds a sound, busy bus on the heap,
 * where AddressSanitizer guards its ends, and the input is a script of damage and of calls.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>

#include "bus/bus.h"
#include "nudge_jobs.h"
#include "script.h"

#define CHECK(condition) ((condition) ? (void)0 : broken(#condition))
#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define MAX_PAYLOAD 20000 /* more than a block, so that the large pool is used */
#define QUEUES 2
#define MAX_JOB 64

static const char *const channels[] = {"a/1", "a/2", "b", "a/"};
static const char payload[MAX_PAYLOAD];

static const uint8_t *script, *script_end;
static char *segment;
static size_t segment_size;
static struct nudge_bus *origin, *attached;
static struct nudge_member *members[MEMBERS];
static struct nudge_batch *batch;

static _Noreturn void broken(const char *condition)
{
	fprintf(stderr, "expected %s\n", condition);
	abort();
}

/* == Linked in place of all that could reach a process which the segment names == */

int __wrap_nu_signals_send(pid_t pid, pid_t thread, int signal);
int __wrap_nu_files_borrow_fifo(pid_t pid, int fd, uint32_t inode);

int __wrap_nu_signals_send(pid_t pid, pid_t thread, int signal)
{
	CHECK(pid > 0 && signal > 0);
	return thread > 0 ? 0 : -ESRCH;
}

int __wrap_nu_files_borrow_fifo(pid_t pid, int fd, uint32_t inode)
{
	(void)pid, (void)fd, (void)inode;
	return -ENOENT;
}

/* The script's next @bytes, as a number. Past its end they are zeros. */
static uint64_t next(unsigned bytes)
{
	uint64_t value = 0;

	for (unsigned i = 0; i < bytes && script < script_end; i++)
		value |= (uint64_t)*script++ << 8 * i;
	return value;
}

/* == Damage == */

/* Most of the segment is payload, so the script first chooses a part. */
static uint64_t *choose_word(void)
{
	const struct layout *layout = &origin->layout;
	const size_t starts[] = {0,
	                         layout->slots,
	                         layout->bitmaps,
	                         layout->log,
	                         layout->labels,
	                         layout->filter,
	                         layout->queue_heads,
	                         layout->crews,
	                         layout->cell_words,
	                         layout->blocks,
	                         layout->cells,
	                         layout->size};
	size_t part = next(1) % LENGTH(starts), start, size;

	if (part + 1 < LENGTH(starts)) {
		start = starts[part];
		size = starts[part + 1] - start;
	} else { /* the first records of a block */
		start = layout->blocks + next(1) * BLOCK_SIZE % (layout->cells - layout->blocks);
		size = 256;
	}
	return (uint64_t *)(segment + start + next(2) * 8 % size);
}

static void damage(void)
{
	uint64_t *word = choose_word();

	switch (next(1) % 5) {
	case OVERWRITE:
		*word = next(8);
		break;
	case 1:
		*word ^= UINT64_C(1) << next(1) % 64;
		break;
	case 2:
		*word += (uint64_t)(int16_t)next(2);
		break;
	case 3:
		*word = (uint64_t)(int8_t)next(1);
		break;
	default:
		*word = *choose_word();
	}
}

/* == Calls == */

static void drain(struct nudge_member *me, unsigned most)
{
	static char copy[1 << 20];
	struct nudge_message message;

	for (unsigned count = 0; count < most && nudge_receive(me, &message) > 0; count++) {
		CHECK(count < 100000); /* more than the segment could hold */
		CHECK(strlen(message.channel) <= NUDGE_MAX_CHANNEL && message.size < sizeof copy);
		memcpy(copy, message.data, message.size + 1);
		CHECK(copy[message.size] == '\0');
	}
}

static void inspect(struct nudge_bus *bus)
{
	struct nudge_stats stats = {.size = sizeof stats};
	nudge_id ids[8];
	int count = nudge_members(bus, ids, LENGTH(ids));

	nudge_stats_read(bus, &stats);
	for (int i = 0; i < count && i < (int)LENGTH(ids); i++) {
		struct nudge_member_info info = {.size = sizeof info};

		if (nudge_describe(bus, ids[i], &info) == 0)
			CHECK(strlen(info.name) <= NUDGE_MAX_NAME);
		nudge_send(bus, ids[i], NUDGE_REASON(1));
	}
	for (uint32_t index = 0; index < QUEUES; index++) {
		struct nudge_queue_info queue = NUDGE_QUEUE_INFO_INIT;

		if (nudge_queue_describe(bus, index, &queue) == 0)
			CHECK(strlen(queue.name) <= NUDGE_MAX_NAME);
	}
	nudge_find(bus, "member", ids);
}

static void join(struct nudge_bus *bus, struct nudge_member **me, uint32_t latch, uint32_t flags)
{
	struct nudge_member_options options = {.size = sizeof options,
	                                       .name = "member",
	                                       .latch = latch,
	                                       .flags = flags | NUDGE_MEMBER_TELLABLE};

	nudge_leave(*me);
	*me = NULL;
	nudge_join(bus, &options, me);
}

static void publish(struct nudge_member *me, const char *channel, size_t size, unsigned times)
{
	while (times--)
		nudge_publish(me, channel, payload, size);
}

/* Of the jobs that it takes, it keeps some and gives some back. */
static void work(struct nudge_member *me, unsigned most)
{
	char copy[MAX_JOB + 1];
	struct nudge_job job;

	for (; most && nudge_job_take(me, &job) > 0; most--) {
		CHECK(strlen(job.queue) <= NUDGE_MAX_NAME && job.size <= MAX_JOB);
		memcpy(copy, job.data, job.size + 1);
		CHECK(copy[job.size] == '\0');
		if (most % 4 == 1)
			nudge_job_give_back(me, &job);
		else if (most % 8)
			nudge_job_done(me, &job);
	}
}

static void call_as(struct nudge_member *me)
{
	const char *channel = channels[next(1) % LENGTH(channels)];
	uint32_t flags = strcmp(channel, "a/") == 0 ? NUDGE_PREFIX : 0;
	uint64_t number = next(1);
	nudge_id late[2];

	switch (next(1) % 19) {
	case 0:
		drain(me, UINT32_MAX);
		break;
	case 1:
		drain(me, number);
		break;
	case 2:
		publish(me, channel, 8, 1 + 2 * number);
		break;
	case 3:
		publish(me, channel, number * MAX_PAYLOAD / 255, 3);
		break;
	case 4:
		nudge_publish_gap(me, channel, flags, 0);
		break;
	case 5:
		nudge_prepare(me, batch, 0);
		break;
	case 6:
		nudge_commit(me);
		break;
	case 7:
		nudge_abort(me);
		break;
	case 8:
		nudge_subscribe(me, channel, flags, NULL);
		break;
	case 9:
		nudge_unsubscribe(me, channel, flags);
		break;
	case 10:
		nudge_wait(me, 0, &number);
		break;
	case 11:
		nudge_dispatch(me);
		break;
	case 12:
		nudge_barrier_start(me, 0, &number);
		nudge_barrier_wait(me, number, 0, late, LENGTH(late));
		break;
	case PUT_JOB:
		nudge_job_put(me, channel, payload, number % (MAX_JOB + 1), 0, 0);
		break;
	case DO_JOBS:
		work(me, number);
		break;
	case 15:
		nudge_job_serve(me, channel);
		break;
	case 16:
		nudge_tell(me, nudge_self(members[number % MEMBERS]), payload, number, 0, 0);
		break;
	case 17:
		nudge_subscribe(me, "", NUDGE_PREFIX, NULL);
		break;
	default:
		nudge_take(me);
		nudge_barrier_ack(me, nudge_barrier_due(me));
	}
}

static void play_step(void)
{
	struct nudge_bus *bus = attached ? attached : origin;
	uint64_t choice = next(1);
	struct nudge_member **me = &members[choice % MEMBERS];

	switch (choice / MEMBERS % 16) {
	case 0:
		if (!attached)
			nudge_bus_attach(segment, segment_size, origin, &attached);
		break;
	case 1:
		join(bus, me, next(1) % (NUDGE_LATCH_EVENTFD + 1), choice & NUDGE_MEMBER_DROP);
		break;
	case 2:
		inspect(bus);
		break;
	case 3:
		nudge_reap(bus, 0);
		nudge_broadcast(bus, NUDGE_REASON(0));
		break;
	case DAMAGE ... CALL - 1:
		damage();
		break;
	default:
		if (*me)
			call_as(*me);
	}
}

/*
 * Leaves messages in a backlog, in the log and in a prepared batch, a gap to be reported,
 * and jobs.
 */
static void build_bus(void)
{
	struct nudge_bus_options options = {.size = sizeof options,
	                                    .members = MEMBERS + 1,
	                                    .subscriptions = 1,
	                                    .max_payload = MAX_PAYLOAD,
	                                    .max_batch = 1,
	                                    .queue_size = 32 << 10,
	                                    .backlog_limit = 48 << 10,
	                                    .backlog_size = 192 << 10,
	                                    .queues = QUEUES,
	                                    .queue_jobs = 4,
	                                    .max_job = MAX_JOB};

	CHECK(nudge_bus_size(&options, &segment_size) == 0);
	segment = aligned_alloc(LINE, segment_size);
	memset(segment, 0, segment_size); /* or damage could lead to what an earlier input left */
	CHECK(nudge_bus_place(segment, segment_size, &options, &origin) == 0);
	join(origin, &members[0], NUDGE_LATCH_FUTEX, 0);
	join(origin, &members[1], NUDGE_LATCH_EVENTFD, NUDGE_MEMBER_DROP);
	join(origin, &members[2], NUDGE_LATCH_SIGNALFD, 0);
	join(origin, &members[3], NUDGE_LATCH_AUTO, 0);
	CHECK(nudge_fd(members[1]) >= 0 && nudge_fd(members[2]) >= 0);
	CHECK(nudge_subscribe(members[0], "a/1", 0, NULL) == 0);
	CHECK(nudge_subscribe(members[1], "a/", NUDGE_PREFIX, NULL) == 0);
	CHECK(nudge_batch_create(origin, 0, &batch) == 0);
	CHECK(nudge_batch_add(batch, "a/1", payload, 1, 0) == 0);
	CHECK(nudge_batch_add(batch, "b", payload, 100, 0) == 0);

	CHECK(nudge_publish_batch(members[3], batch, 0) == 0);
	publish(members[3], "a/1", MAX_PAYLOAD, 1);
	publish(members[3], "a/2", 1000, 60);
	CHECK(nudge_publish_batch(members[3], batch, 0) == 0);
	CHECK(nudge_prepare(members[2], batch, 0) == 0);

	for (int i = 0; i < 3; i++) {
		CHECK(nudge_job_serve(members[i], channels[0]) == 0);
		work(members[i], 1);
	}
	for (int i = 0; i < 3; i++)
		CHECK(nudge_job_put(members[3], channels[0], payload, MAX_JOB, 0, 0) == 0);
	CHECK(nudge_job_take(members[0], &(struct nudge_job){0}) == 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	build_bus();
	for (script = data, script_end = data + size; script < script_end;)
		play_step();
	for (int i = 0; i < MEMBERS; i++) {
		if (members[i])
			drain(members[i], UINT32_MAX);
		nudge_leave(members[i]);
		members[i] = NULL;
	}
	nudge_batch_destroy(batch);
	nudge_bus_close(attached);
	attached = NULL;
	nudge_bus_close(origin);
	free(segment);
	return 0;
}
