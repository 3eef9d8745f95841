/* publish.c: the calls that publish, at once or by a prepare and a commit. */
#include "channel/write/batch.h"
#include "member/room.h"
#include "reap/patrol.h"
#include "reap/reap.h"

/* A prepared batch still needs its audience, so this is asked before another is selected. */
static inline int check_can_publish(const struct nudge_member *me)
{
	int error = member_check(me);

	return error ? error : me->writer.prepared ? -EBUSY : 0;
}

static NOINLINE int publish_when_room(struct nudge_member *me, const struct content *content,
                                      int64_t timeout)
{
	struct room_wait room;
	int result;

	nu_room_begin(&room, me, timeout);
	do
		result = nu_writer_publish(&me->writer, content);
	while (result == -EAGAIN && (result = nu_room_wait(&room)) == 0);
	return nu_room_end(&room, result);
}

/* Publishes @content, whose audience has been selected. */
static inline int publish_or_wait(struct nudge_member *me, const struct content *content,
                                  int64_t timeout)
{
	patrol_in_passing(&me->seat);
	int result = nu_writer_publish(&me->writer, content);

	spinner_count_published(&me->spinner);
	return likely(result != -EAGAIN) ? result : publish_when_room(me, content, timeout);
}

int nudge_publish_wait(struct nudge_member *me, const char *channel, const void *data, size_t size,
                       uint64_t tag, int64_t timeout)
{
	int error = channel && (data || !size) ? check_can_publish(me) : -EINVAL;

	if (!error && !audience_is_for(&me->writer.audience, channel))
		error = nu_audience_select_channel(&me->writer.audience, channel);
	if (unlikely(error))
		return error;
	if (unlikely(size > me->seat.bus->limits.max_payload))
		return -EMSGSIZE;
	patrol_in_passing(&me->seat);
	spinner_count_published(&me->spinner);
	int result = nu_writer_publish_message(&me->writer, data, size, tag);

	if (likely(result != -EAGAIN))
		return result;
	return publish_when_room(me, &(struct content){.data = data, .size = size, .tag = tag},
	                         timeout);
}

int nudge_publish(struct nudge_member *me, const char *channel, const void *data, size_t size)
{
	return nudge_publish_wait(me, channel, data, size, 0, 0);
}

int nudge_publish_gap(struct nudge_member *me, const char *channel, uint32_t flags, int64_t timeout)
{
	struct key key;
	int error = check_can_publish(me);

	if (!error)
		error = key_parse(channel, flags, &key);
	if (error)
		return error;
	key = key_as_gap(key);
	nu_audience_select(&me->writer.audience, &key);
	return publish_or_wait(me, &(struct content){.size = 0}, timeout);
}

/*
 * A member must agree to be told. One that never reads would have NUDGE_CHANNEL raised for ever,
 * so that it could not sleep, and its dispatch could not acknowledge a barrier.
 */
static int check_can_tell(const struct seat *seat, nudge_id to)
{
	struct slot *slot = slot_find(seat->bus, to);
	/* [slot] The flags are @to's own if the look below still finds it. */
	uint32_t flags = slot ? LOAD(slot->flags, acquire) : 0;
	int gone_or_error = nu_reap_if_dead(seat, to);

	if (gone_or_error)
		return gone_or_error < 0 ? gone_or_error : -ESRCH;
	return flags & NUDGE_MEMBER_TELLABLE ? 0 : -ECONNREFUSED;
}

/* The look for @to comes before each attempt, since a wait for room ends when it is reaped. */
static int tell_once(struct nudge_member *me, nudge_id to, const struct content *content)
{
	int error = check_can_tell(&me->seat, to);

	return error ? error : nu_writer_publish(&me->writer, content);
}

int nudge_tell(struct nudge_member *me, nudge_id to, const void *data, size_t size, uint64_t tag,
               int64_t timeout)
{
	struct content content = {.data = data, .size = size, .tag = tag};
	struct room_wait room;
	char name[TOLD_LENGTH];
	struct key key = key_of_member(to, name);
	int result = data || !size ? check_can_publish(me) : -EINVAL;

	if (result)
		return result;
	if (size > me->seat.bus->limits.max_payload)
		return -EMSGSIZE;
	nu_audience_select(&me->writer.audience, &key);
	patrol_in_passing(&me->seat);
	spinner_count_published(&me->spinner);
	result = tell_once(me, to, &content);
	if (result != -EAGAIN)
		return result;
	nu_room_begin(&room, me, timeout);
	do
		result = tell_once(me, to, &content);
	while (result == -EAGAIN && (result = nu_room_wait(&room)) == 0);
	return nu_room_end(&room, result);
}

static int select_batch(struct nudge_member *me, const struct nudge_batch *batch,
                        struct content *content)
{
	int error = check_can_publish(me);

	return error ? error : nu_batch_select(batch, &me->writer.audience, content);
}

int nudge_publish_batch(struct nudge_member *me, const struct nudge_batch *batch, int64_t timeout)
{
	struct content content;
	int error = select_batch(me, batch, &content);

	return error ? error : publish_or_wait(me, &content, timeout);
}

static int prepare_when_room(struct nudge_member *me, const struct content *content,
                             int64_t timeout)
{
	struct room_wait room;
	int error;

	nu_room_begin(&room, me, timeout);
	do
		error = nu_writer_prepare(&me->writer, content);
	while (error == -EAGAIN && (error = nu_room_wait(&room)) == 0);
	return nu_room_end(&room, error);
}

int nudge_prepare(struct nudge_member *me, const struct nudge_batch *batch, int64_t timeout)
{
	struct content content;
	int error = select_batch(me, batch, &content);

	if (error)
		return error;
	patrol_in_passing(&me->seat);
	error = nu_writer_prepare(&me->writer, &content);
	spinner_count_published(&me->spinner);
	return error != -EAGAIN ? error : prepare_when_room(me, &content, timeout);
}

int nudge_commit(struct nudge_member *me)
{
	int error = member_check(me);

	if (error)
		return error;
	return me->writer.prepared ? nu_writer_commit(&me->writer) : -EINVAL;
}

void nudge_abort(struct nudge_member *me)
{
	if (!member_check(me))
		nu_writer_abort(&me->writer);
}

nudge_id nudge_held_by(const struct nudge_member *me)
{
	return me ? me->writer.refusal.held_by : 0;
}
