/*
 * connection.c: decides when each client is read, written and closed. In each turn of its worker's
 * loop, a socket is read at most once, and its replies and notifications leave together in one
 * write. A client that does not read is not read from.
 */
#include "client/connection.h"

#include <stdlib.h>
#include <sys/socket.h>

#include "client/messages.h"
#include "client/send_queue.h"
#include "client/transport.h"
#include "common/alloc.h"
#include "common/clock.h"
#include "common/fds.h"
#include "execute/profile.h"
#include "process/refuse.h"

enum {
	CROWD = 8, /* strangers from one origin */
};

/* How long a client has to read its last messages. */
#define LINGER (2 * SECOND)
/* The same for each step of a client that has one of the last files, which others wait for. */
#define HURRY (200 * MILLISECOND)

/*
 * A TLS handshake takes about a millisecond. Once strangers have had this long in a turn, the rest
 * wait for a later one. Those in crowds have a separate share, so that they delay only each other.
 */
#define STRANGER_TIME MILLISECOND

struct connection {
	struct connections *owner;
	struct transport transport;
	uint32_t events;  /* that the wait set looks for */
	bool paused;      /* `in` starts with a whole message that has to wait */
	bool input_ended; /* the client will send no more */
	bool broken;      /* it cannot be written to, or has missed its deadline */
	bool closing;     /* the session has ended, and the client has until the deadline */
	int64_t deadline;
	struct buffer in; /* what was read and is not handled yet */
	struct session session;
	struct cds_list_head all, timed, waiting; /* links in the owner's lists, or empty */
	struct stranger stranger;                 /* its `origin` is NULL unless it is one */
	size_t stranger_input;                    /* bytes that were read while it was one */
};

/* Put a connection's @link at the end of @list, unless it is there already. */
static void enlist(struct cds_list_head *link, struct cds_list_head *list)
{
	if (cds_list_empty(link))
		cds_list_add_tail(link, list);
}

static void schedule_flush(struct connection *connection)
{
	listener_schedule_flush(&connection->session.listener);
}

static void set_deadline(struct connection *connection, int64_t timeout)
{
	connection->deadline = now() + (connection->session.short_of_files ? HURRY : timeout);
	enlist(&connection->timed, &connection->owner->timed);
}

static void close_socket(struct connection *connection)
{
	struct connections *owner = connection->owner;

	if (connection->transport.fd < 0)
		return;
	strangers_remove(&owner->strangers, &connection->stranger);
	nudge_waitset_remove(owner->set, connection->transport.fd);
	owner->worker->record->sockets--;
	close_fd(&connection->transport.fd);
}

static void destroy(struct connection *connection)
{
	session_end(&connection->session);
	close_socket(connection);
	cds_list_del(&connection->all);
	cds_list_del(&connection->timed);
	cds_list_del(&connection->waiting);
	listener_cancel_flush(&connection->session.listener);
	buffer_free(&connection->in);
	buffer_free(&connection->session.out);
	tls_free(connection->session.tls);
	free(connection);
}

void connections_init(struct connections *connections, struct worker_state *worker,
                      struct nudge_waitset *set)
{
	*connections = (struct connections){.worker = worker, .set = set};
	CDS_INIT_LIST_HEAD(&connections->all);
	CDS_INIT_LIST_HEAD(&connections->timed);
	CDS_INIT_LIST_HEAD(&connections->waiting);
	strangers_init(&connections->strangers);
}

/* Returns whether all has been written. */
static bool write_out(struct connection *connection)
{
	enum output output = transport_write(&connection->transport, &connection->session);

	connection->broken |= output == SOCKET_BROKEN;
	return output == ALL_WRITTEN;
}

/* The connection is freed only by the flush, as an event of this turn may still point to it. */
void connection_cut_off(struct stranger *stranger)
{
	struct connection *connection = caa_container_of(stranger, struct connection, stranger);

	if (connection->session.phase != ENDED) {
		session_fatal(&connection->session);
		write_out(connection);
	}
	close_socket(connection);
	connection->events = 0;
	connection->broken = true;
	schedule_flush(connection);
}

void connections_add(struct connections *connections, int fd, bool short_of_files)
{
	struct connection *connection = allocate(sizeof *connection);

	connection->owner = connections;
	connection->transport.fd = fd;
	connection->events = NUDGE_READABLE;
	session_init(&connection->session, connections->worker);
	connection->session.short_of_files = short_of_files;
	gate_identify(connections->worker->gate, fd, &connection->session.peer);
	cds_list_add_tail(&connection->all, &connections->all);
	CDS_INIT_LIST_HEAD(&connection->timed);
	CDS_INIT_LIST_HEAD(&connection->waiting);
	set_deadline(connection, connections->worker->config->startup_timeout);

	int result = nudge_waitset_add(connections->set, fd, connection->events, connection);

	if (result < 0) {
		turn_away(fd, nudge_strerror(result));
		destroy(connection);
	} else if (!connection->session.peer.trusted && !short_of_files) {
		strangers_add(&connections->strangers, &connection->stranger,
		              &connection->session.peer);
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
	if (session->pid && connection->stranger.origin)
		strangers_remove(&connection->owner->strangers, &connection->stranger);
	/* A password that waits has come in time. */
	if (session->phase == SERVING || session->waiting_since)
		cds_list_del_init(&connection->timed);
	if (session->waiting_since)
		enlist(&connection->waiting, &connection->owner->waiting);
	else
		cds_list_del_init(&connection->waiting);
	schedule_flush(connection);
}

/* Returns the number of bytes that it read from the socket. */
static size_t read_in(struct connection *connection)
{
	struct input input = transport_read(&connection->transport, &connection->session);

	if (input.data)
		feed(connection, input.data, input.size);
	/* TLS may end in the same read as messages that have yet to be handled. */
	if (input.last && !(input.data && connection->paused)) {
		connection->input_ended = true;
		session_end(&connection->session);
	}
	return input.received;
}

/*
 * Read within the time and the bytes that strangers may have. One that is passed over is still
 * readable, so the wait set reports it again.
 */
static void read_from_stranger(struct connection *connection)
{
	struct connections *owner = connection->owner;
	struct session *session = &connection->session;
	int64_t *spent = &owner->stranger_time[strangers_alike(&connection->stranger) > CROWD];

	if (*spent >= STRANGER_TIME)
		return;

	int64_t start = now();

	connection->stranger_input += read_in(connection);
	*spent += now() - start;
	if (!session->pid && connection->stranger_input > MAX_STRANGER_INPUT) {
		if (session->phase != ENDED)
			log_dismissal(session, "it has sent too much without logging in");
		connection->broken = true;
	}
}

void connection_event(struct connection *connection, uint32_t events)
{
	schedule_flush(connection);
	/* It is not being read, so the event is a hang-up, or room to write that may resume it. */
	if (!(connection->events & NUDGE_READABLE)) {
		connection->broken |= events & NUDGE_HANGUP;
		if (connection->paused && !connection->broken &&
		    connection->session.phase == SERVING)
			feed(connection, "", 0);
		return;
	}
	if (!(events & (NUDGE_READABLE | NUDGE_HANGUP)))
		return;
	if (connection->stranger.origin)
		read_from_stranger(connection);
	else
		read_in(connection);
}

void connections_retry(struct connections *connections)
{
	struct connection *connection, *next;

	cds_list_for_each_entry_safe(connection, next, &connections->waiting, waiting)
		feed(connection, "", 0);
}

void connections_expire(struct connections *connections)
{
	int64_t time = now();
	struct connection *connection;

	cds_list_for_each_entry(connection, &connections->timed, timed) {
		if (time < connection->deadline)
			continue;
		if (connection->session.phase == STARTING && connection->session.short_of_files &&
		    !connection->session.tls)
			turn_away(connection->transport.fd, OUT_OF_FILES);
		else if (connection->session.phase == STARTING)
			log_dismissal(&connection->session,
			              "timed out waiting for its start-up packet");
		else if (connection->session.phase == PROVING)
			log_dismissal(&connection->session, "timed out waiting for its password");
		connection->broken = true;
		schedule_flush(connection);
	}
}

static void wait_for(struct connection *connection, uint32_t events)
{
	if (events != connection->events)
		nudge_waitset_change(connection->owner->set, connection->transport.fd, events,
		                     connection);
	connection->events = events;
}

/*
 * Close only our half, and wait for the client to close its own. Closing a socket with unread input
 * resets it, which could cost the client our last messages.
 */
static void linger(struct connection *connection, bool written)
{
	if (!connection->closing)
		set_deadline(connection, LINGER);
	connection->closing = true;
	cds_list_del_init(&connection->waiting);
	buffer_free(&connection->in);
	if (written)
		shutdown(connection->transport.fd, SHUT_WR);
	wait_for(connection,
	         (connection->input_ended ? 0 : NUDGE_READABLE) | (written ? 0 : NUDGE_WRITABLE));
}

/* Write what there is, then close the connection or choose what it waits for next. */
static void flush(struct connection *connection)
{
	struct session *session = &connection->session;

	session_check_loss(session);

	bool written = !connection->broken && write_out(connection);

	profile_show_state(session, session->out.size - connection->transport.sent);
	if (connection->broken || (written && connection->input_ended)) {
		destroy(connection);
	} else if (session->phase == ENDED) {
		linger(connection, written);
	} else if (connection->paused) {
		/*
		 * A commit or a password is resumed by connections_retry(). Otherwise being
		 * writable resumes it, in a later turn, so that it cannot starve the other
		 * connections.
		 */
		wait_for(connection, written && session->waiting_since ? 0 : NUDGE_WRITABLE);
	} else {
		wait_for(connection, NUDGE_READABLE | (written ? 0 : NUDGE_WRITABLE));
	}
}

void connections_flush(struct connections *connections)
{
	connections->stranger_time[0] = connections->stranger_time[1] = 0;
	for (struct listener *listener; (listener = hub_next_to_flush(&connections->worker->hub));)
		flush(caa_container_of(listener, struct connection, session.listener));
}

/* Returns whether the client has all that it is going to get. */
static bool see_off(struct connection *connection, const struct error *why)
{
	struct session *session = &connection->session;

	if (!transport_discard(&connection->transport, &connection->input_ended))
		return true;
	session_check_loss(session);
	/* An open transaction will never commit, so nothing need be held back any longer. */
	session->listener.holding = false;

	bool written = write_out(connection);

	if (written && session->phase != ENDED) {
		reply_error(&session->out, ERROR_RESPONSE, "FATAL", why);
		session_end(session);
		written = write_out(connection);
	}
	wait_for(connection, written ? 0 : NUDGE_WRITABLE);
	if (connection->broken || (connection->closing && now() >= connection->deadline))
		return true;
	/* Input that comes to a closed TCP socket makes the kernel discard what it has not sent. */
	return written && (connection->input_ended || session->peer.route == BY_UNIX_SOCKET ||
	                   send_queue_is_empty(connection->transport.fd));
}

void connections_see_off(struct connections *connections, const struct error *why, int64_t deadline)
{
	struct connection *connection, *next;
	bool late = now() >= deadline;

	cds_list_for_each_entry_safe(connection, next, &connections->all, all) {
		if (see_off(connection, why)) {
			destroy(connection);
		} else if (late) {
			log_client(&connection->session,
			           "it has not read all that it was owed in time");
			destroy(connection);
		}
	}
}
