/*
 * fuzz_wire.c: any bytes, in any pieces, to a session on a real bus. What comes back must be whole
 * messages, and a session that ends must leave nothing behind.
 *
 * The first byte chooses the size of the pieces, and whether a good start-up packet goes first.
 */
#include <stdlib.h>

#include "client/messages.h"
#include "common/alloc.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char startup[] = "\0\0\0\x10\0\3\0\0user\0u\0";
static const struct config config = {.workers = 1, .max_connections = 1, .max_backlog = MIB};
static struct gate gate;
static struct worker_state worker = {.config = &config, .gate = &gate};

static void require(bool truth)
{
	if (!truth)
		abort();
}

static void check_replies(struct session *session, bool framed)
{
	struct error error;
	struct buffer *out = &session->out;

	if (framed && out->size > 0) {
		struct reader replies = {out->data, out->data + out->size, &error, false};

		while (replies.at < replies.end) {
			require(strchr("123ACDEIKNRSTZnstv", (int)read_unsigned(&replies, 1)));
			require(read_bytes(&replies, read_unsigned(&replies, 4) - 4));
		}
	}
	buffer_consume(out, out->size);
}

/* Each offer is a copy of exactly its size, so that reading past it is caught. */
static size_t offer(struct session *session, const char *data, size_t size)
{
	char *copy = memcpy(allocate(size), data, size);
	size_t used = 0;

	for (bool paused = true; paused;) {
		/* The "N" that declines encryption is the one reply without a frame. */
		bool framed = session->phase != STARTING;

		used += handle_input(session, copy + used, size - used, &paused);
		check_replies(session, framed);
	}
	free(copy);
	return used;
}

static void set_up(void)
{
	struct nudge_bus_options options = {.size = sizeof options, .members = 2};
	struct nudge_bus *bus;
	struct nudge_member *me;

	require(gate_open(&gate, &config));
	require((worker.roster = roster_create(1, 1)));
	worker.record = worker.roster->workers;
	require(nudge_bus_create(&options, &bus) == 0);
	require(nudge_join(bus, NULL, &me) == 0);
	hub_init(&worker.hub, bus, me, config.max_backlog);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct session session;

	if (size == 0)
		return 0;
	if (!worker.roster)
		set_up();
	session_init(&session, &worker);
	session.peer.trusted = true;
	if (data[0] & 1)
		require(offer(&session, startup, sizeof startup) == sizeof startup && session.pid);

	size_t piece = (size_t)1 << (data[0] >> 1) % 16;

	for (size_t start = 1, end = 1; end < size;) {
		end = end + piece < size ? end + piece : size;
		start += offer(&session, (const char *)data + start, end - start);
	}
	session_end(&session);
	listener_cancel_flush(&session.listener);
	buffer_free(&session.out);
	require(worker.hub.channels.count == 0 && session.store.bytes == 0 &&
	        !worker.roster->clients->worker);
	return 0;
}
