/* messages.c: texts, gaps and numbered messages. */
#include "messages.h"

#include <errno.h>
#include <stdio.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "fixture.h"

#define NUMBER_SIZE 64 /* of the payload that publish_number() sends */

struct nudge_message await_message(struct nudge_member *me)
{
	struct nudge_message message;
	int received;

	while ((received = nudge_receive(me, &message)) == 0)
		await_reasons(me);
	EXPECT_EQ(received, 1);
	return message;
}

int discard_messages(struct nudge_member *me)
{
	int count = 0;

	while (nudge_receive(me, &(struct nudge_message){0}) > 0)
		count++;
	return count;
}

int say(struct nudge_member *me, const char *channel, const char *text)
{
	return nudge_publish(me, channel, text, strlen(text));
}

int add_text(struct nudge_batch *batch, const char *channel, const char *text)
{
	return nudge_batch_add(batch, channel, text, strlen(text), 0);
}

struct nudge_member *with_prepared(struct nudge_member *me, const char *channel)
{
	struct nudge_batch *batch;

	OK(nudge_batch_create(bus, 0, &batch));
	OK(add_text(batch, channel, "prepared"));
	OK(nudge_prepare(me, batch, 0));
	nudge_batch_destroy(batch);
	return me;
}

struct nudge_message expect_message(const char *file, int line, struct nudge_member *me,
                                    const char *channel, const char *text)
{
	struct nudge_message got;
	int received = nudge_receive(me, &got);

	if (received != 1)
		failed(file, line, "receive gave %d, not \"%s\" on %s", received, text, channel);
	if (strcmp(got.channel, channel) != 0 || got.size != strlen(text) ||
	    strcmp(got.data, text) != 0 || (got.flags & NUDGE_GAP))
		failed(file, line, "got \"%s\" on %s with flags %u, not \"%s\" on %s",
		       (const char *)got.data, got.channel, got.flags, text, channel);
	return got;
}

struct nudge_message expect_gap_from(const char *file, int line, struct nudge_member *me,
                                     const char *channel, nudge_id sender)
{
	struct nudge_message got;
	int received = nudge_receive(me, &got);

	if (received != 1)
		failed(file, line, "receive gave %d, not a gap on %s", received, channel);
	if (strcmp(got.channel, channel) != 0 || (got.flags & ~NUDGE_LAST) != NUDGE_GAP ||
	    got.size || got.tag || got.sender != sender)
		failed(file, line,
		       "got flags %u, size %zu and tag %ju from %jx on %s, not a gap from %jx on "
		       "%s",
		       got.flags, got.size, (uintmax_t)got.tag, (uintmax_t)got.sender, got.channel,
		       (uintmax_t)sender, channel);
	return got;
}

const void *pattern(uint64_t number, size_t size)
{
	static uint64_t words[MIB / 8 + 1];

	EXPECT(size <= sizeof words);
	for (size_t i = 0; i < (size + 7) / 8; i++)
		words[i] = (number + 1) * UINT64_C(0x9e3779b97f4a7c15) + i * (2 * number + 1);
	return words;
}

int publish_number(struct nudge_member *me, const char *channel, uint64_t number, int64_t timeout)
{
	return nudge_publish_wait(me, channel, pattern(number, NUMBER_SIZE), NUMBER_SIZE, number,
	                          timeout);
}

bool is_number(const struct nudge_message *message, uint64_t number)
{
	return message->tag == number && message->size > 0 &&
	       memcmp(message->data, pattern(number, message->size), message->size) == 0;
}

void expect_numbers(struct nudge_member *me, uint64_t first, uint64_t count)
{
	for (uint64_t number = first; number < first + count; number++) {
		struct nudge_message message = await_message(me);

		EXPECT_EQ(message.tag, number);
		EXPECT(is_number(&message, number));
	}
}

uint64_t publish_until_refused(struct nudge_member *me, const char *channel)
{
	for (uint64_t count = 0; count < 1000000; count++) {
		int result = publish_number(me, channel, count, 0);

		if (result == -EAGAIN)
			return count;
		OK(result);
	}
	FAIL("a million publishes on %s were never refused", channel);
}

void carry_queues(unsigned queues)
{
	struct nudge_member *from = join(), *to = listening(join(), "traffic");
	struct nudge_stats before = stats();
	uint64_t count = queues * before.queue_capacity;

	for (uint64_t number = 0; number < count; number++) {
		OK(publish_number(from, "traffic", number, 0));
		expect_numbers(to, number, 1);
	}
	EXPECT_THAT(stats().position, >=, before.position + count);
	leave(to);
	leave(from);
}

void find_colliding_names(char first[static 32], char second[static 32])
{
	static uint32_t seen[1 << 20]; /* by hash, the number of the latest name, plus 1 */

	for (uint32_t number = 0;; number++) {
		uint32_t hash = XXH3_64bits(second, snprintf(second, 32, "%08u/name", number));
		uint32_t *earlier = &seen[hash % COUNT(seen)];

		if (*earlier &&
		    hash == (uint32_t)XXH3_64bits(first,
		                                  snprintf(first, 32, "%08u/name", *earlier - 1)))
			return;
		*earlier = number + 1;
	}
}
