/* messages.h: publishing and expecting messages whose every byte can be checked. */
#ifndef SUPPORT_API_MESSAGES_H
#define SUPPORT_API_MESSAGES_H

#include <stdbool.h>

#include <nudge.h>

#include "support/expect.h"

struct nudge_message await_message(struct nudge_member *me);

/* Receive until nudge_receive() gives no message. Returns how many there were. */
int discard_messages(struct nudge_member *me);

/* == Texts == */

int say(struct nudge_member *me, const char *channel, const char *text);
int add_text(struct nudge_batch *batch, const char *channel, const char *text);

/* Prepare a batch that has one message, "prepared", on @channel. Returns @me. */
struct nudge_member *with_prepared(struct nudge_member *me, const char *channel);

/* These do not wait: the message must be there already. The first two return it. */
#define EXPECT_MESSAGE(me, channel, text) expect_message(__FILE__, __LINE__, me, channel, text)
#define EXPECT_GAP(me, channel, sender) expect_gap_from(__FILE__, __LINE__, me, channel, sender)
#define EXPECT_NO_MESSAGE(me) OK(nudge_receive(me, &(struct nudge_message){0}))

struct nudge_message expect_message(const char *file, int line, struct nudge_member *me,
                                    const char *channel, const char *text);
struct nudge_message expect_gap_from(const char *file, int line, struct nudge_member *me,
                                     const char *channel, nudge_id sender);

/* == Numbers == */

/* A numbered message has its number as its tag, and a payload that only that number gives. */
const void *pattern(uint64_t number, size_t size); /* valid until the next call */
int publish_number(struct nudge_member *me, const char *channel, uint64_t number, int64_t timeout);
bool is_number(const struct nudge_message *message, uint64_t number);

/* Wait for @count numbered messages, in order from @first. */
void expect_numbers(struct nudge_member *me, uint64_t first, uint64_t count);

/* Publish 0, 1, 2 and so on. Returns how many were accepted. */
uint64_t publish_until_refused(struct nudge_member *me, const char *channel);

/* Carry @queues queues' worth between two new members, checking each message. */
void carry_queues(unsigned queues);

/* Two names that have one hash, and differ before their '/'. */
void find_colliding_names(char first[static 32], char second[static 32]);

#endif
