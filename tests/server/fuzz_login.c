/*
 * fuzz_login.c: a client that is not trusted and knows no password sends its start-up packet and
 * its SCRAM messages. It must never get in.
 *
 * The first byte chooses whether there is a certificate to bind to. The rest is the bodies of the
 * messages, with SEPARATOR between them. In each, NONCE stands for the nonce that the server chose.
 */
#include <stdlib.h>

#include "client/messages.h"
#include "common/alloc.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum {
	SEPARATOR = 0xfe,
	NONCE = 0xfd
};

static const struct config config = {.workers = 1, .auth_file = "users"};
static struct gate gate;
static struct worker_state worker = {.config = &config, .gate = &gate};

static void require(bool truth)
{
	if (!truth)
		abort();
}

static void append_nonce(struct buffer *message, const struct buffer *out)
{
	const char *start = out->size ? memmem(out->data, out->size, "\0\0\0\13r=", 6) : NULL;
	const char *end = start ? memchr(start, ',', out->data + out->size - start) : NULL;

	if (end)
		buffer_append(message, start + 6, end - start - 6);
}

/* The message is copied to exactly its size, so that reading past it is caught. */
static void send_message(struct session *session, const uint8_t *body, const uint8_t *end)
{
	struct buffer message = {0};
	size_t type_size = session->phase == PROVING;
	bool paused;

	buffer_append(&message, "p\0\0\0\0", type_size + 4);
	for (; body < end; body++)
		if (*body == NONCE)
			append_nonce(&message, &session->out);
		else
			buffer_append(&message, body, 1);
	big_endian_store(message.data + type_size, message.size - type_size, 4);

	char *copy = memcpy(allocate(message.size), message.data, message.size);

	require(handle_input(session, copy, message.size, &paused) == message.size);
	free(copy);
	buffer_free(&message);
}

/* No handshake can be fuzzed here, so begin the exchange again as it would begin after one. */
static void offer_binding(struct session *session)
{
	scram_free(session->scram);
	session->scram = scram_begin(&(struct binding){.size = DIGEST_SIZE}, &session->out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct roster no_clients;
	struct session session;

	if (size == 0)
		return 0;
	if (!gate.config) {
		require(gate_open(&gate, &(struct config){0}));
		gate.config = &config;
		worker.roster = &no_clients;
	}
	session_init(&session, &worker);
	session.peer.route = BY_LOOPBACK;
	for (size_t at = 1; at < size && session.phase != ENDED;) {
		const uint8_t *separator = memchr(data + at, SEPARATOR, size - at);
		size_t end = separator ? (size_t)(separator - data) : size;
		bool starting = session.phase == STARTING;

		send_message(&session, data + at, data + end);
		if (starting && session.phase == PROVING && data[0] & 1)
			offer_binding(&session);
		require(session.phase != SERVING && !session.record);
		at = end + 1;
	}
	/* The server signs only for a client whose proof it has accepted. */
	require(!session.out.size || !memmem(session.out.data, session.out.size, "\0\0\0\14v=", 6));
	session_end(&session);
	buffer_free(&session.out);
	return 0;
}
