/* transport.c: a worker has one thread, so all its connections read into the same memory. */
#include "client/transport.h"

#include <errno.h>
#include <sys/socket.h>

#include "client/messages.h"

enum {
	READ_SIZE = 64 * KIB
};

static char received[READ_SIZE];

static bool would_block(void)
{
	return errno == EAGAIN || errno == EINTR;
}

/* == Reading == */

static struct input decrypt(struct session *session, size_t size)
{
	static char plain[READ_SIZE + TLS_RECORD];
	struct input input = {.received = size};

	if (session->phase == ENDED)
		return input;

	enum tls_state state =
		tls_decrypt(session->tls, received, &size, plain, &session->worker->error);

	if (state == TLS_FAILED) {
		session_fatal(session);
		return input;
	}
	input.data = plain;
	input.size = size;
	input.last = state == TLS_CLOSED;
	return input;
}

struct input transport_read(struct transport *transport, struct session *session)
{
	ssize_t size = recv(transport->fd, received, sizeof received, 0);

	if (size <= 0)
		return (struct input){.last = size == 0 || !would_block()};
	if (!transport->heard)
		handle_first_byte(session, received[0]);
	transport->heard = true;
	if (session->tls)
		return decrypt(session, size);
	return (struct input){.data = received, .size = size, .received = size};
}

bool transport_discard(struct transport *transport, bool *ended)
{
	ssize_t size = recv(transport->fd, received, sizeof received, 0);

	*ended |= size == 0;
	return size >= 0 || would_block();
}

/* == Writing == */

/* Consuming moves what is left, so it waits until half has gone, to keep the cost linear. */
static void count_sent(struct transport *transport, struct buffer *out, size_t size)
{
	transport->sent += size;
	if (transport->sent * 2 >= out->size) {
		buffer_consume(out, transport->sent);
		transport->sent = 0;
	}
}

/* Encrypt only what the socket may take next, so that the rest still counts as the session's. */
static void encrypt_some(struct transport *transport, struct session *session)
{
	struct buffer *out = &session->out;

	listener_drain_backlog(&session->listener, OUTPUT_PAUSE);

	size_t left = out->size - transport->sent, size = left < OUTPUT_PAUSE ? left : OUTPUT_PAUSE;

	if (size > 0 && !tls_encrypt(session->tls, out->data + transport->sent, size)) {
		session_end(session);
		size = left;
	}
	count_sent(transport, out, size);
	if (session->phase == ENDED && out->size == 0)
		tls_finish(session->tls);
}

static enum output write_encrypted(struct transport *transport, struct session *session)
{
	struct buffer *output = tls_output(session->tls);

	for (;;) {
		if (output->size == 0)
			encrypt_some(transport, session);
		if (output->size == 0)
			return ALL_WRITTEN;

		ssize_t size = send(transport->fd, output->data, output->size, 0);

		if (size < 0)
			return would_block() ? SOCKET_FULL : SOCKET_BROKEN;
		buffer_consume(output, size);
		if (output->size > 0)
			return SOCKET_FULL;
	}
}

enum output transport_write(struct transport *transport, struct session *session)
{
	struct buffer *out = &session->out;

	if (session->tls)
		return write_encrypted(transport, session);
	for (;;) {
		listener_drain_backlog(&session->listener, OUTPUT_PAUSE);
		if (out->size == 0)
			return ALL_WRITTEN;

		size_t wanted = out->size - transport->sent;
		ssize_t size = send(transport->fd, out->data + transport->sent, wanted, 0);

		if (size < 0)
			return would_block() ? SOCKET_FULL : SOCKET_BROKEN;
		count_sent(transport, out, size);
		if ((size_t)size < wanted)
			return SOCKET_FULL;
	}
}
