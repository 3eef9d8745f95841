/*
 * connection.c: in each turn of its worker's loop, a socket is read at most once, and its replies
 * and notifications leave together in one write. A client that does not read is not read from.
 */
#include "client/connection.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/log.h"
#include "client/messages.h"
#include "process/sockets.h"

enum {
	READ_SIZE = 64 * 1024
};

/* How long a client has to read its last messages. */
#define LINGER (2 * SECOND)

struct connection {
	struct connections *owner;
	int fd;
	uint32_t events; /* that the wait set looks for */
	bool paused;     /* `in` starts with a whole message that has to wait */
	bool drained;    /* the client will send no more */
	bool broken;     /* nor receive any more */
	bool closing;    /* the session has ended, and the deadline is that of lingering */
	size_t sent;     /* of the session's output */
	int64_t deadline;
	struct buffer in;
	struct session session;
	struct link all, timed, waiting;
};

static void stir(struct connection *connection)
{
	list_add(&connection->session.host->hub.stirred, &connection->session.listener.stirred);
}

static void set_deadline(struct connection *connection, int64_t timeout)
{
	connection->deadline = now() + timeout;
	list_add(&connection->owner->timed, &connection->timed);
}

static void destroy(struct connection *connection)
{
	struct connections *owner = connection->owner;

	session_end(&connection->session);
	nudge_waitset_remove(owner->set, connection->fd);
	owner->host->post->sockets--;
	close(connection->fd);
	list_remove(&owner->all, &connection->all);
	list_remove(&owner->timed, &connection->timed);
	list_remove(&owner->waiting, &connection->waiting);
	list_remove(&owner->host->hub.stirred, &connection->session.listener.stirred);
	buffer_free(&connection->in);
	buffer_free(&connection->session.out);
	free(connection);
}

void connections_add(struct connections *connections, int fd)
{
	struct connection *connection = allocate(sizeof *connection);

	connection->owner = connections;
	connection->fd = fd;
	connection->events = NUDGE_READABLE;
	session_init(&connection->session, connections->host);
	connection->session.short_of_files = nearly_out_of_files(fd);
	list_add(&connections->all, &connection->all);
	set_deadline(connection, connections->host->config->startup_timeout);

	int result = nudge_waitset_add(connections->set, fd, connection->events, connection);

	if (result < 0) {
		turn_away(fd, nudge_strerror(result));
		destroy(connection);
	}
}

/* Handle what is left over from before, and then @size new bytes. Most often nothing is left. */
static void feed(struct connection *connection, const char *data, size_t size)
{
	struct session *session = &connection->session;
	struct buffer *in = &connection->in;

	if (in->size == 0) {
		size_t used = handle_input(session, data, size, &connection->paused);

		if (used < size)
			buffer_append(in, data + used, size - used);
	} else {
		buffer_append(in, data, size);
		buffer_consume(in, handle_input(session, in->data, in->size, &connection->paused));
		if (in->size == 0)
			buffer_free(in);
	}
	if (session->phase == SERVING)
		list_remove(&connection->owner->timed, &connection->timed);
	(session->refused_at ? list_add : list_remove)(&connection->owner->waiting,
	                                               &connection->waiting);
	stir(connection);
}

static bool would_block(void)
{
	return errno == EAGAIN || errno == EINTR;
}

void connection_event(struct connection *connection, uint32_t events)
{
	static char data[READ_SIZE];

	stir(connection);
	if (!(connection->events & NUDGE_READABLE)) {
		connection->broken |= events & NUDGE_HANGUP;
		if (connection->paused && !connection->broken &&
		    connection->session.phase == SERVING)
			feed(connection, "", 0);
		return;
	}
	if (!(events & (NUDGE_READABLE | NUDGE_HANGUP)))
		return;

	ssize_t size = recv(connection->fd, data, sizeof data, 0);

	if (size > 0) {
		feed(connection, data, size);
	} else if (size == 0 || !would_block()) {
		connection->drained = true;
		session_end(&connection->session);
	}
}

void connections_retry(struct connections *connections)
{
	for (struct link *link = connections->waiting.first, *next; link; link = next) {
		next = link->next;
		feed(CONTAINER(link, struct connection, waiting), "", 0);
	}
}

void connections_expire(struct connections *connections)
{
	int64_t time = now();

	for (struct link *link = connections->timed.first; link; link = link->next) {
		struct connection *connection = CONTAINER(link, struct connection, timed);

		if (time < connection->deadline)
			continue;
		if (connection->session.phase == STARTING)
			log_event("disconnecting a client: timed out waiting for its start-up "
			          "packet");
		connection->broken = true;
		stir(connection);
	}
}

/* Returns whether all has been written. */
static bool write_out(struct connection *connection)
{
	struct session *session = &connection->session;
	struct buffer *out = &session->out;

	for (;;) {
		listener_release(&session->listener, OUTPUT_PAUSE);
		if (out->size == 0)
			return true;

		size_t wanted = out->size - connection->sent;
		ssize_t size = send(connection->fd, out->data + connection->sent, wanted, 0);

		if (size < 0) {
			connection->broken = !would_block();
			return false;
		}
		connection->sent += size;
		if (connection->sent * 2 >= out->size) {
			buffer_consume(out, connection->sent);
			connection->sent = 0;
		}
		if ((size_t)size < wanted)
			return false;
	}
}

static void wait_for(struct connection *connection, uint32_t events)
{
	if (events != connection->events)
		nudge_waitset_change(connection->owner->set, connection->fd, events, connection);
	connection->events = events;
}

/* Closing a socket with unread input resets it, which can cost the client our last words. */
static void linger(struct connection *connection, bool written)
{
	if (!connection->closing)
		set_deadline(connection, LINGER);
	connection->closing = true;
	list_remove(&connection->owner->waiting, &connection->waiting);
	buffer_free(&connection->in);
	if (written)
		shutdown(connection->fd, SHUT_WR);
	wait_for(connection,
	         (connection->drained ? 0 : NUDGE_READABLE) | (written ? 0 : NUDGE_WRITABLE));
}

static void flush(struct connection *connection)
{
	struct session *session = &connection->session;

	session_check_loss(session);

	bool written = !connection->broken && write_out(connection);

	if (connection->broken || (written && connection->drained)) {
		destroy(connection);
	} else if (session->phase == ENDED) {
		linger(connection, written);
	} else if (connection->paused) {
		/* Being writable resumes it in a later turn, so that it cannot starve the others.
		 */
		wait_for(connection, written && session->refused_at ? 0 : NUDGE_WRITABLE);
	} else {
		wait_for(connection, NUDGE_READABLE | (written ? 0 : NUDGE_WRITABLE));
	}
}

void connections_flush(struct connections *connections)
{
	struct list *stirred = &connections->host->hub.stirred;

	for (struct link *link; (link = stirred->first);) {
		struct connection *connection =
			CONTAINER(link, struct connection, session.listener.stirred);

		list_remove(stirred, link);
		flush(connection);
	}
}

void connections_close_all(struct connections *connections)
{
	for (struct link *link = connections->all.first, *next; link; link = next) {
		struct connection *connection = CONTAINER(link, struct connection, all);
		struct session *session = &connection->session;

		next = link->next;
		if (session->phase != ENDED) {
			listener_release(&session->listener, SIZE_MAX);
			reply_error(&session->out, ERROR_RESPONSE, "FATAL",
			            &connections->host->error);
			session_end(session);
		}
		write_out(connection);
		destroy(connection);
	}
}
