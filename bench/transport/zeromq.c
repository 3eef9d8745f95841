/*
 * zeromq.c: ZeroMQ over ipc://. Each sender binds an XPUB socket, to which every receiver connects
 * a SUB socket. Unlike PUB, XPUB can block in place of dropping, and tells who has subscribed.
 *
 * ZeroMQ filters by a message's first bytes. So where there are several channels, a header with
 * the channel's number goes before each message.
 */
#include <stdio.h>
#include <unistd.h>
#include <zmq.h>

#include "harness/fatal.h"
#include "message.h"
#include "transport.h"

struct header {
	_Alignas(uint64_t) uint16_t channel;
};

static void *context, *publisher, *subscriber;
static zmq_msg_t incoming;

static void must_zmq(bool worked, const char *call)
{
	if (!worked)
		fatal("%s: %s", call, zmq_strerror(zmq_errno()));
}

static void set_option(void *socket, int option, int value)
{
	must_zmq(zmq_setsockopt(socket, option, &value, sizeof value) == 0, "zmq_setsockopt");
}

static void *open_socket(int type)
{
	void *socket = zmq_socket(context, type);

	must_zmq(socket != NULL, "zmq_socket");
	set_option(socket, ZMQ_LINGER, 0); /* nobody leaves before all is delivered */
	return socket;
}

/* In the abstract namespace, which leaves no file behind. */
static const char *address(int topic, int sender)
{
	static char text[64];

	snprintf(text, sizeof text, "ipc://@nudge-bench-%d-%d-%d", (int)getppid(), topic, sender);
	return text;
}

static const char *open_nothing(void)
{
	return NULL;
}

static void subscribe(int receiver)
{
	set_option(subscriber, ZMQ_SNDHWM, 0); /* or subscriptions past the limit are dropped */
	for (int i = 0; i < channels_heard(); i++) {
		uint16_t channel = first_channel(receiver) + i;
		size_t length = plan.channels > 1 ? sizeof channel : 0;

		must_zmq(zmq_setsockopt(subscriber, ZMQ_SUBSCRIBE, &channel, length) == 0,
		         "zmq_setsockopt");
	}
}

static void join(struct endpoint endpoint)
{
	context = zmq_ctx_new();
	must_zmq(context != NULL, "zmq_ctx_new");
	zmq_msg_init(&incoming);

	if (endpoint.sends_on != NO_TOPIC) {
		publisher = open_socket(ZMQ_XPUB);
		set_option(publisher, ZMQ_XPUB_NODROP, 1);
		set_option(publisher, ZMQ_XPUB_VERBOSE, 1);
		set_option(publisher, ZMQ_BACKLOG, plan.receivers);
		must_zmq(zmq_bind(publisher, address(endpoint.sends_on, endpoint.sender)) == 0,
		         "zmq_bind");
	}
	if (endpoint.hears != NO_TOPIC) {
		subscriber = open_socket(ZMQ_SUB);
		set_option(subscriber, ZMQ_RECONNECT_IVL, 10); /* a sender may not have bound yet */
		subscribe(endpoint.receiver);
		for (int i = 0; i < plan.senders; i++)
			must_zmq(zmq_connect(subscriber, address(endpoint.hears, i)) == 0,
			         "zmq_connect");
	}
	/* What is sent before a subscription has arrived would be lost, so wait for them all. */
	for (int i = 0; publisher && i < plan.receivers * channels_heard(); i++)
		must_zmq(zmq_msg_recv(&incoming, publisher, 0) >= 0, "zmq_msg_recv");
}

static size_t header_size(void)
{
	return plan.channels > 1 ? sizeof(struct header) : 0;
}

static void send_message(uint64_t stamp)
{
	zmq_msg_t message;

	must_zmq(zmq_msg_init_size(&message, header_size() + plan.size) == 0, "zmq_msg_init_size");

	char *data = zmq_msg_data(&message);
	if (header_size())
		memcpy(data, &(struct header){stamp_channel(stamp)}, sizeof(struct header));
	message_fill(data + header_size(), stamp);
	must_zmq(zmq_msg_send(&message, publisher, 0) >= 0, "zmq_msg_send");
}

static uint64_t receive_message(void)
{
	struct header header = {0};
	int size = zmq_msg_recv(&incoming, subscriber, 0);

	must_zmq(size >= 0, "zmq_msg_recv");

	const char *data = zmq_msg_data(&incoming);
	uint64_t stamp = message_check(data + header_size(), size - header_size());
	if (header_size())
		memcpy(&header, data, sizeof header);
	return channel_check(stamp, header.channel);
}

static void leave(void)
{
	zmq_msg_close(&incoming);
	if (publisher)
		zmq_close(publisher);
	if (subscriber)
		zmq_close(subscriber);
	zmq_ctx_term(context);
}

const struct transport zeromq_transport = {
	.open = open_nothing,
	.join = join,
	.send = send_message,
	.receive = receive_message,
	.leave = leave,
};
