/*
 * connection.c: moves bytes between sockets and sessions. In each turn of its worker's loop, a
 * socket is read at most once, and its replies and notifications leave together in one write. A
 * client that does not read is not read from.
 */
#include "client/connection.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "client/messages.h"
#include "client/send_queue.h"
#include "common/alloc.h"
#include "common/clock.h"
#include "common/fds.h"
#include "execute/profile.h"
#include "process/refuse.h"

enum {
	READ_SIZE = 64 * KIB,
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
	int fd;
	uint32_t events;  /* that the wait set looks for */
	bool paused;      /* `in` starts with a whole message that has to wait */
	bool input_ended; /* the client will send no more */
	bool broken;      /* it cannot be written to, or has missed its deadline */
	bool closing;     /* the session has ended, and the client has until the deadline */
	size_t sent;      /* bytes at the start of the session's output */
	int64_t deadline;
	struct buffer in; /* what was read and is not handled yet */
	struct session session;
	struct cds_list_head all, timed, waiting; /* links in the owner's lists, or empty */
	struct stranger stranger;
	size_t stranger_input; /* bytes that were read while it was one */
	bool heard;            /* something has been read */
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

	if (connection->fd < 0)
		return;
	strangers_remove(&owner->strangers, &connection->stranger);
	nudge_waitset_remove(owner->set, connection->fd);
	owner->worker->record->sockets--;
	close_fd(&connection->fd);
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

static bool write_out(struct connection *connection);

/* Its socket closes now. The rest waits for the flush, as an event of this turn may point to it. */
static void evict_stranger(struct connections *connections)
{
	struct connection *connection = caa_container_of(
		strangers_first_to_go(&connections->strangers), struct connection, stranger);

	if (connection->session.phase != ENDED) {
		error_set(&connections->worker->error, TOO_MANY_CONNECTIONS,
		          TOO_MANY_CLIENTS TOO_MANY_STRANGERS);
		session_fatal(&connection->session);
		write_out(connection);
	}
	close_socket(connection);
	connection->events = 0;
	connection->broken = true;
	schedule_flush(connection);
}

static bool short_of_files(int fd)
{
	return nearly_out_of_files(fd) || !has_free_file();
}

/* If files are short, take a stranger's. Returns @fd, or the lower number that it has moved to. */
static int make_room(struct connections *connections, int fd)
{
	if (connections->strangers.count == 0 || !short_of_files(fd))
		return fd;
	evict_stranger(connections);

	int lower = nearly_out_of_files(fd) ? dup(fd) : -1;

	if (lower < 0)
		return fd;
	close(fd);
	return lower;
}

void connections_add(struct connections *connections, int fd)
{
	struct connection *connection = allocate(sizeof *connection);

	fd = make_room(connections, fd);
	connection->owner = connections;
	connection->fd = fd;
	connection->events = NUDGE_READABLE;
	session_init(&connection->session, connections->worker);
	connection->session.short_of_files = short_of_files(fd);
	gate_identify(connections->worker->gate, fd, &connection->session.peer);
	cds_list_add_tail(&connection->all, &connections->all);
	CDS_INIT_LIST_HEAD(&connection->timed);
	CDS_INIT_LIST_HEAD(&connection->waiting);
	set_deadline(connection, connections->worker->config->startup_timeout);

	int result = nudge_waitset_add(connections->set, fd, connection->events, connection);

	if (result < 0) {
		turn_away(fd, nudge_strerror(result));
		destroy(connection);
	} else if (!connection->session.peer.trusted && !connection->session.short_of_files) {
		strangers_add(&connections->strangers, &connection->stranger,
		              &connection->session.peer);
		if (connections->strangers.count > MAX_STRANGERS)
			evict_stranger(connections);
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
		cds_list_del_init(&connection->timed);
	if (session->waiting_since)
		enlist(&connection->waiting, &connection->owner->waiting);
	else
		cds_list_del_init(&connection->waiting);
	schedule_flush(connection);
}

static bool would_block(void)
{
	return errno == EAGAIN || errno == EINTR;
}

static void end_input(struct connection *connection)
{
	connection->input_ended = true;
	session_end(&connection->session);
}

static void feed_encrypted(struct connection *connection, const char *data, size_t size)
{
	static char plain[READ_SIZE + TLS_RECORD];
	struct session *session = &connection->session;

	if (session->phase == ENDED)
		return;

	enum tls_state state =
		tls_decrypt(session->tls, data, &size, plain, &session->worker->error);

	if (state == TLS_FAILED) {
		session_fatal(session);
		return;
	}
	feed(connection, plain, size);
	if (state == TLS_CLOSED && !connection->paused)
		end_input(connection);
}

/* Returns the number of bytes that it read. */
static size_t read_in(struct connection *connection)
{
	static char data[READ_SIZE];
	ssize_t size = recv(connection->fd, data, sizeof data, 0);

	if (size <= 0) {
		if (size == 0 || !would_block())
			end_input(connection);
		return 0;
	}
	if (!connection->heard)
		handle_first_byte(&connection->session, data[0]);
	connection->heard = true;
	if (connection->session.tls)
		feed_encrypted(connection, data, size);
	else
		feed(connection, data, size);
	return size;
}

/* One that is passed over is still readable, so the wait set reports it again. */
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
	if (session->pid) {
		strangers_remove(&owner->strangers, &connection->stranger);
	} else if (connection->stranger_input > MAX_STRANGER_INPUT) {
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
			turn_away(connection->fd, OUT_OF_FILES);
		else if (connection->session.phase == STARTING)
			log_dismissal(&connection->session,
			              "timed out waiting for its start-up packet");
		else if (connection->session.phase == PROVING)
			log_dismissal(&connection->session, "timed out waiting for its password");
		connection->broken = true;
		schedule_flush(connection);
	}
}

static void count_sent(struct connection *connection, size_t size)
{
	struct buffer *out = &connection->session.out;

	connection->sent += size;
	if (connection->sent * 2 >= out->size) {
		buffer_consume(out, connection->sent);
		connection->sent = 0;
	}
}

/* Encrypt only what the socket may take next, so that the rest still counts as the session's. */
static void encrypt_some(struct connection *connection)
{
	struct session *session = &connection->session;
	struct buffer *out = &session->out;

	listener_drain_backlog(&session->listener, OUTPUT_PAUSE);

	size_t left = out->size - connection->sent,
	       size = left < OUTPUT_PAUSE ? left : OUTPUT_PAUSE;

	if (size > 0 && !tls_encrypt(session->tls, out->data + connection->sent, size)) {
		session_end(session);
		size = left;
	}
	count_sent(connection, size);
	if (session->phase == ENDED && out->size == 0)
		tls_finish(session->tls);
}

static bool write_encrypted(struct connection *connection)
{
	struct buffer *output = tls_output(connection->session.tls);

	for (;;) {
		if (output->size == 0)
			encrypt_some(connection);
		if (output->size == 0)
			return true;

		ssize_t size = send(connection->fd, output->data, output->size, 0);

		if (size < 0) {
			connection->broken = !would_block();
			return false;
		}
		buffer_consume(output, size);
		if (output->size > 0)
			return false;
	}
}

/* Returns whether all has been written. */
static bool write_out(struct connection *connection)
{
	struct session *session = &connection->session;
	struct buffer *out = &session->out;

	if (session->tls)
		return write_encrypted(connection);
	for (;;) {
		listener_drain_backlog(&session->listener, OUTPUT_PAUSE);
		if (out->size == 0)
			return true;

		size_t wanted = out->size - connection->sent;
		ssize_t size = send(connection->fd, out->data + connection->sent, wanted, 0);

		if (size < 0) {
			connection->broken = !would_block();
			return false;
		}
		count_sent(connection, size);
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
		shutdown(connection->fd, SHUT_WR);
	wait_for(connection,
	         (connection->input_ended ? 0 : NUDGE_READABLE) | (written ? 0 : NUDGE_WRITABLE));
}

/* Write what there is, then close the connection or choose what it waits for next. */
static void flush(struct connection *connection)
{
	struct session *session = &connection->session;

	session_check_loss(session);

	bool written = !connection->broken && write_out(connection);

	profile_show_state(session, session->out.size - connection->sent);
	if (connection->broken || (written && connection->input_ended)) {
		destroy(connection);
	} else if (session->phase == ENDED) {
		linger(connection, written);
	} else if (connection->paused) {
		/*
		 * A commit that waits is resumed by connections_retry(). Otherwise being writable
		 * resumes it, in a later turn, so that it cannot starve the other connections.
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
	static char unread[READ_SIZE];
	struct session *session = &connection->session;
	ssize_t size = recv(connection->fd, unread, sizeof unread, 0);

	if (size < 0 && !would_block())
		return true;
	connection->input_ended |= size == 0;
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
	                   send_queue_is_empty(connection->fd));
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
