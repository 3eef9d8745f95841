/* writer.c: staging a record, and committing it. nu_writer_publish() has the steps in order. */
#include "channel/write/writer.h"

#include <assert.h>

#include "channel/commit.h"
#include "channel/prepared.h"
#include "channel/write/reclaim.h"
#include "reason/waiters.h"

int nu_writer_open(struct writer *writer, const struct seat *seat)
{
	writer->seat = seat;
	return nu_audience_open(&writer->audience, seat);
}

void nu_writer_close(struct writer *writer)
{
	nu_audience_close(&writer->audience);
}

/* == Finding room == */

/*
 * How much of the log a publish or a prepare may fill. One entry is kept back for each member. A
 * member has at most one prepared batch and publishes nothing meanwhile, so its commit always
 * finds an entry.
 */
static uint64_t open_capacity(const struct nudge_bus *bus)
{
	return bus->log.size - bus->limits.members;
}

/* Returns 0 once the log has been seen with an entry free. */
static NOINLINE int find_entry(struct writer *writer)
{
	const struct nudge_bus *bus = writer->seat->bus;

	for (;;) {
		/* Tail is read first, so that the test held at the moment when the end was read. */
		uint64_t tail = log_tail(bus), end = log_end(bus);

		if (tail > end)
			return -EBADMSG;
		if (end - tail < open_capacity(bus))
			return 0;
		uint64_t need = end - open_capacity(bus) + 1;
		int error = nu_reclaim_up_to(&writer->audience, need, &writer->refusal);

		if (error)
			return error;
	}
}

static NOINLINE int find_blocks(struct writer *writer, struct extent *extent,
                                const struct pool *pool, uint32_t count)
{
	struct shortage shortage;

	while (!nu_extent_lock(extent, writer->seat, pool, count, &shortage)) {
		if (shortage.need == UINT64_MAX) { /* they are all locked, so tail is of no help */
			writer->refusal = (struct refusal){shortage.holder, .pool_ran_out = true};
			return -EAGAIN;
		}
		int error = nu_reclaim_up_to(&writer->audience, shortage.need, &writer->refusal);

		if (error)
			return error;
	}
	return 0;
}

static int find_large_space(struct writer *writer, uint32_t size)
{
	const struct pool *pool = &writer->seat->bus->large;
	/*
	 * The entry comes first. If we were refused one with the blocks in hand, giving them back
	 * would send NUDGE_ROOM to every waiter, us too, and we would try again for ever.
	 */
	int error = find_entry(writer);

	if (!error)
		error = find_blocks(writer, &writer->large, pool, divide_up(size, BLOCK_SIZE));
	if (!error)
		writer->staged = (void *)extent_data(&writer->large);
	return error;
}

static int find_small_space(struct writer *writer, uint32_t size)
{
	assert(writer->used <= BLOCK_SIZE);
	if (unlikely(!writer->small.count || size > BLOCK_SIZE - writer->used)) {
		nu_extent_unlock(&writer->small, writer->end);
		writer->used = 0;
		writer->end = 0;
		int error = find_blocks(writer, &writer->small, &writer->seat->bus->small, 1);

		if (error)
			return error;
	}
	writer->staged = (void *)(extent_data(&writer->small) + writer->used);
	return 0;
}

/* == Staging == */

static int stage(struct writer *writer, const struct content *content)
{
	struct audience *audience = &writer->audience;
	uint32_t messages_size = content->is_prebuilt
	                                 ? content->batch.size
	                                 : stamp_message_size(&audience->channel, content->size);
	uint32_t size = sizeof(struct record) + messages_size;

	assert(!writer->staged && !writer->large.count);
	if (unlikely(allowance_admit(&writer->allowance, audience, size, &writer->refusal)))
		return -EAGAIN;
	int error = unlikely(size > BLOCK_SIZE) ? find_large_space(writer, size)
	                                        : find_small_space(writer, size);

	if (error)
		return error;
	struct record *record = writer->staged;

	writer->staged_size = size;
	*record = (struct record){.volume = allowance_volume(&writer->allowance, size),
	                          .sender = writer->seat->id,
	                          .size = size,
	                          .sent = audience->streak.sent};
	if (content->is_prebuilt)
		memcpy(record + 1, content->batch.base, messages_size);
	else
		stamp_write_message(&audience->channel, record + 1, content->data, content->size,
		                    content->tag);
	return 0;
}

static struct messages staged_messages(const struct writer *writer)
{
	return messages_of(writer->staged, writer->staged_size);
}

#define NOT_COMMITTED 0

/*
 * Ends the staging of a record whose position is @end - 1, or that was NOT_COMMITTED. A small one
 * that was not committed leaves `used` alone, so the next overwrites it.
 */
static void unstage(struct writer *writer, uint64_t end)
{
	if (unlikely(writer->large.count)) {
		nu_extent_unlock(&writer->large, end);
		FENCE(seq_cst); /* [waiters] The unlocking is only a release. */
		nu_waiters_post(writer->seat->bus, NUDGE_ROOM);
	} else if (end != NOT_COMMITTED) {
		writer->used += round_up(writer->staged_size, LINE);
		writer->end = end;
		/*
		 * Readers may have the block in their caches from its last use. Fetch what lies a
		 * few small records ahead, so that its commit does not stall.
		 */
		cpu_prefetch_for_write((char *)writer->staged + 6 * LINE);
		cpu_prefetch_for_write((char *)writer->staged + 7 * LINE);
	}
	writer->staged = NULL;
}

/* == Committing == */

/* Whether anyone may want the @batch. One that nobody wants is not put in the log at all. */
static bool has_audience(struct writer *writer, struct messages batch)
{
	struct audience *audience = &writer->audience;

	audience_refresh(audience, batch);
	if (likely(!audience_is_empty(audience)))
		return true;
	/*
	 * [filter] No commit will put the host's writes before our look at the filter, so a fence
	 * must. Then a subscriber that misses this batch sees what it was about.
	 */
	cpu_fence();
	audience_refresh(audience, batch);
	if (!audience_is_empty(audience))
		return true;
	counters_add(writer->seat, COUNT_AVOIDED, audience->left_out);
	return false;
}

/* Announces the staged record, now at @position. Returns how many readers could not be woken. */
static int announce(struct writer *writer, uint64_t position)
{
	/* [filter] Somebody may have subscribed between our first look and the commit. */
	audience_refresh(&writer->audience, staged_messages(writer));
	counters_add(writer->seat, COUNT_AVOIDED, writer->audience.left_out);
	streak_add(&writer->audience.streak, position, writer->staged_size);
	return audience_announce(&writer->audience, position);
}

/* Commits the staged record of a publish, reclaiming entries if the log is full. */
static int commit_or_reclaim(struct writer *writer, uint64_t *position)
{
	struct nudge_bus *bus = writer->seat->bus;

	for (;;) {
		int error = commit_record(bus, writer->staged, writer->audience.region,
		                          open_capacity(bus), position);

		if (likely(error != -EAGAIN))
			return error;
		error = find_entry(writer);
		if (error)
			return error;
	}
}

static int publish(struct writer *writer, const struct content *content)
{
	uint64_t position;

	assert(!writer->prepared);
	if (unlikely(content->is_prebuilt && !content->batch.size))
		return 0;
	if (!has_audience(writer, content->batch))
		return 0;
	int error = stage(writer, content);

	if (error)
		return error;
	error = commit_or_reclaim(writer, &position);
	if (unlikely(error)) {
		unstage(writer, NOT_COMMITTED);
		return error;
	}
	int unwoken = announce(writer, position);

	unstage(writer, position + 1);
	return unwoken;
}

FLATTEN int nu_writer_publish(struct writer *writer, const struct content *content)
{
	return publish(writer, content);
}

FLATTEN int nu_writer_publish_message(struct writer *writer, const void *data, size_t size,
                                      uint64_t tag)
{
	return publish(writer, &(struct content){.data = data, .size = size, .tag = tag});
}

/* == Preparing == */

/* A batch needs room even if it has no audience, since it may have one by its commit. */
int nu_writer_prepare(struct writer *writer, const struct content *content)
{
	assert(!writer->prepared && content->is_prebuilt);
	if (content->batch.size) {
		audience_refresh(&writer->audience, content->batch);
		int error = find_entry(writer);

		if (!error)
			error = stage(writer, content);
		if (error)
			return error;
		nu_prepared_set(writer->seat, writer->staged);
	}
	writer->prepared = true;
	return 0;
}

/* Ends the prepare, if there is one, as unstage() does. */
static void end_prepare(struct writer *writer, uint64_t end)
{
	if (writer->staged)
		prepared_clear(writer->seat->slot);
	unstage(writer, end);
	writer->prepared = false;
}

void nu_writer_abort(struct writer *writer)
{
	end_prepare(writer, NOT_COMMITTED);
}

int nu_writer_commit(struct writer *writer)
{
	struct nudge_bus *bus = writer->seat->bus;
	uint64_t position;

	if (!writer->staged || !has_audience(writer, staged_messages(writer))) {
		end_prepare(writer, NOT_COMMITTED);
		return 0;
	}
	/* An entry was kept back for this, so only a damaged segment can refuse it. */
	if (commit_record(bus, writer->staged, writer->audience.region, bus->log.size, &position)) {
		end_prepare(writer, NOT_COMMITTED);
		return -EBADMSG;
	}
	prepared_mark_logged(writer->seat->slot);
	int unwoken = announce(writer, position);

	/* The slot says "prepared" until now, so if we die a patrol makes the wake-ups. */
	end_prepare(writer, position + 1);
	return unwoken;
}

/*
 * A host leaves with a batch prepared when it exits on an error. It may have made the change that
 * the batch reports, so the subscribers are told.
 */
void nu_writer_stop(struct writer *writer)
{
	if (writer->staged)
		nu_prepared_make_gaps(writer->staged, writer->staged_size);
	nu_writer_commit(writer);
	nu_extent_unlock(&writer->small, writer->end);
}
