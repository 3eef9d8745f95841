/* nudge.c: libnudge as two transports: messages on a channel, and bare reasons. */
#include <signal.h>

#include "harness/bus.h"
#include "harness/crew.h"
#include "message.h"
#include "transport.h"

#define REASON NUDGE_REASON(0)

static const char *const channels[TOPICS] = {"ping", "pong"};

/* One for each topic. A reason carries no data, so its stamp is left here. */
static struct mailbox {
	OWN_LINE _Atomic uint64_t stamp;
	OWN_LINE nudge_id owner;
} * mailboxes;

static struct endpoint self;
static struct nudge_member *me;

static const char *open_bus(void)
{
	bus_create(plan.senders + plan.receivers,
	           plan.variant == NUDGE_LATCH_FIFO ? NUDGE_BUS_PIPES : 0);
	mailboxes = crew_memory(TOPICS * sizeof *mailboxes);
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
	nudge_leave(me);
}

static void join_channel(struct endpoint endpoint)
{
	join(endpoint);
	if (self.hears != NO_TOPIC)
		must(nudge_subscribe(me, channels[self.hears], 0, NULL), "nudge_subscribe");
}

static void send_message(uint64_t stamp)
{
	static OWN_LINE uint64_t payload[MAX_MESSAGE / sizeof stamp];

	message_fill(payload, stamp);
	must(nudge_publish_wait(me, channels[self.sends_on], payload, plan.size, 0, NUDGE_FOREVER),
	     "nudge_publish_wait");
}

static uint64_t receive_message(void)
{
	struct nudge_message message;
	uint64_t reasons;

	while (must(nudge_receive(me, &message), "nudge_receive") == 0)
		must(nudge_wait(me, NUDGE_FOREVER, &reasons), "nudge_wait");
	return message_check(message.data, message.size);
}

const struct transport channel_transport = {
	.open = open_bus,
	.join = join_channel,
	.send = send_message,
	.receive = receive_message,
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
