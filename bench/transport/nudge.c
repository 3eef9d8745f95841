/*
 * nudge.c: libnudge as transports: messages on channels, awaited in four ways, and bare
 * reasons.
 */
#include <poll.h>
#include <signal.h>
#include <stdio.h>

#include "harness/bus.h"
#include "harness/crew.h"
#include "message.h"
#include "transport.h"

#define REASON NUDGE_REASON(0)

/* A channel's name fills one word, so that it takes one comparison to check. */
static char names[TOPICS][MAX_CHANNELS][sizeof(uint64_t)];

/* One for each topic. A reason carries no data, so its stamp is left here. */
static struct mailbox {
	OWN_LINE _Atomic uint64_t stamp;
	OWN_LINE nudge_id owner;
} * mailboxes;

static struct endpoint self;
static struct nudge_member *me;
static struct nudge_waitset *waitset;
static struct pollfd polled;

static const char *open_bus(void)
{
	bus_create(plan.senders + plan.receivers,
	           plan.variant == NUDGE_LATCH_FIFO ? NUDGE_BUS_PIPES : 0);
	mailboxes = crew_memory(TOPICS * sizeof *mailboxes);
	for (int topic = 0; topic < TOPICS; topic++)
		for (int i = 0; i < plan.channels; i++)
			snprintf(names[topic][i], sizeof names[topic][i], "%d-%05hu", topic,
			         (unsigned short)i);
	return NULL;
}

static void do_nothing(int number)
{
	(void)number;
}

static void join(struct endpoint endpoint)
{
	/* With this latch the handler is the host's, and has only to interrupt the wait. */
	if (plan.variant == NUDGE_LATCH_HOST_SIGNAL)
		sigaction(SIGURG, &(struct sigaction){.sa_handler = do_nothing}, NULL);
	self = endpoint;
	me = bus_join(plan.variant, plan.no_spin ? NUDGE_MEMBER_NO_SPIN : 0);
}

static void leave(void)
{
	nudge_waitset_destroy(waitset);
	nudge_leave(me);
}

static void join_channel(struct endpoint endpoint)
{
	join(endpoint);
	for (int i = 0; self.hears != NO_TOPIC && i < channels_heard(); i++)
		must(nudge_subscribe(me, names[self.hears][first_channel(self.receiver) + i], 0,
		                     NULL),
		     "nudge_subscribe");
}

static void send_message(uint64_t stamp)
{
	static OWN_LINE uint64_t payload[MAX_MESSAGE / sizeof stamp];
	const char *channel = names[self.sends_on][stamp_channel(stamp)];

	message_fill(payload, stamp);
	must(nudge_publish_wait(me, channel, payload, plan.size, 0, NUDGE_FOREVER),
	     "nudge_publish_wait");
}

static inline uint64_t check(const struct nudge_message *message)
{
	uint64_t stamp = message_check(message->data, message->size);

	if (memcmp(message->channel, names[self.hears][stamp_channel(stamp)], sizeof **names) != 0)
		fatal("a message of channel %d arrived on %s", stamp_channel(stamp),
		      message->channel);
	return stamp;
}

static uint64_t receive_message(void)
{
	struct nudge_message message;
	uint64_t reasons;

	while (must(nudge_receive(me, &message), "nudge_receive") == 0)
		must(nudge_wait(me, NUDGE_FOREVER, &reasons), "nudge_wait");
	return check(&message);
}

const struct transport channel_transport = {
	.open = open_bus,
	.join = join_channel,
	.send = send_message,
	.receive = receive_message,
	.leave = leave,
};

static uint64_t receive_by_polling(void)
{
	struct nudge_message message;

	while (must(nudge_receive(me, &message), "nudge_receive") == 0)
		continue;
	return check(&message);
}

const struct transport polling_transport = {
	.open = open_bus,
	.join = join_channel,
	.send = send_message,
	.receive = receive_by_polling,
	.leave = leave,
};

static void join_with_fd(struct endpoint endpoint)
{
	join_channel(endpoint);
	if (self.hears != NO_TOPIC)
		polled = (struct pollfd){.fd = must(nudge_fd(me), "nudge_fd"), .events = POLLIN};
}

/* Call after call, this makes the loop that nudge.h asks for: poll, take, receive until 0. */
static uint64_t receive_in_poll(void)
{
	struct nudge_message message;

	while (must(nudge_receive(me, &message), "nudge_receive") == 0) {
		if (poll(&polled, 1, -1) < 0)
			fatal_errno("poll");
		nudge_take(me);
	}
	return check(&message);
}

const struct transport fd_transport = {
	.open = open_bus,
	.join = join_with_fd,
	.send = send_message,
	.receive = receive_in_poll,
	.leave = leave,
};

static void join_with_waitset(struct endpoint endpoint)
{
	join_channel(endpoint);
	if (self.hears != NO_TOPIC)
		must(nudge_waitset_create(me, &waitset), "nudge_waitset_create");
}

static uint64_t receive_in_waitset(void)
{
	struct nudge_message message;
	struct nudge_event event;
	uint64_t reasons;

	while (must(nudge_receive(me, &message), "nudge_receive") == 0)
		must(nudge_waitset_wait(waitset, NUDGE_FOREVER, &reasons, &event, 1),
		     "nudge_waitset_wait");
	return check(&message);
}

const struct transport waitset_transport = {
	.open = open_bus,
	.join = join_with_waitset,
	.send = send_message,
	.receive = receive_in_waitset,
	.leave = leave,
};

static void join_mailbox(struct endpoint endpoint)
{
	join(endpoint);
	if (self.hears != NO_TOPIC)
		mailboxes[self.hears].owner = nudge_self(me);
}

static void send_reason(uint64_t stamp)
{
	struct mailbox *mailbox = &mailboxes[self.sends_on];

	atomic_store_explicit(&mailbox->stamp, stamp, memory_order_release);
	must(nudge_send(bus, mailbox->owner, REASON), "nudge_send");
}

static uint64_t receive_reason(void)
{
	uint64_t reasons = 0;

	while (!(reasons & REASON))
		must(nudge_wait(me, NUDGE_FOREVER, &reasons), "nudge_wait");
	return mailboxes[self.hears].stamp;
}

const struct transport reason_transport = {
	.open = open_bus,
	.join = join_mailbox,
	.send = send_reason,
	.receive = receive_reason,
	.leave = leave,
};
