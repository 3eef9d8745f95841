/* messages.c: which handler gets a message, and what follows when it succeeds or fails. */
#include "client/messages.h"

#include "execute/profile.h"

static enum progress dispatch(struct session *session, struct message *message)
{
	struct reader *body = &message->body;

	switch (message->type) {
	case 'Q':
		return handle_query(session, body);
	case 'P':
		return handle_parse(session, body);
	case 'B':
		return handle_bind(session, body);
	case 'D':
		return handle_describe(session, body);
	case 'E':
		return handle_execute(session, body);
	case 'C':
		return handle_close(session, body);
	case 'S':
		return handle_sync(session, body);
	case 'H': /* Flush: output is never held back */
		return done_if(read_end(body));
	case 'F':
		return done_if(fail(body->error, NOT_SUPPORTED,
		                    "a fast-path call is not supported; " NOT_A_DATABASE));
	default: /* the remains of a COPY, which the protocol says to ignore */
		return DONE;
	}
}

static enum progress serve(struct session *session, struct message *message)
{
	char type = message->type;
	bool ends_in_ready = type == 'Q' || type == 'S' || type == 'F';

	if (type == 'X') {
		session_end(session);
		return DONE;
	}
	if (session->skipping && type != 'S')
		return DONE;

	enum progress progress = dispatch(session, message);

	if (progress == PENDING)
		return PENDING;
	if (progress == FAILED) {
		reply_error(&session->out, ERROR_RESPONSE, "ERROR", &session->worker->error);
		transaction_fail(&session->transaction);
		*session->tag = '\0';
	}
	session->skipping = progress == FAILED && !ends_in_ready;
	session->listener.holding = session->transaction.active;
	if (ends_in_ready)
		session_ready(session);
	return DONE;
}

static enum progress log_in(struct session *session, struct message *message, bool more_follows)
{
	enum progress progress = session->phase == STARTING
	                                 ? handle_startup(session, &message->body, more_follows)
	                                 : handle_password(session, &message->body);

	if (progress == FAILED)
		session_fatal(session);
	return progress;
}

/* Returns false if the next message is not whole yet, or cannot be. */
static bool next_message(struct session *session, const char *data, size_t size,
                         struct message *message)
{
	struct error *error = &session->worker->error;
	enum framing framing = session->phase == SERVING ? frame_message(data, size, message, error)
	                       : session->phase == STARTING
	                               ? frame_startup(data, size, message, error)
	                               : frame_password(data, size, message, error);

	if (framing == FRAME_REFUSED) {
		session_fatal(session);
	} else if (framing == FRAME_GARBAGE) {
		log_dismissal(session, error->message);
		session_end(session);
	}
	return framing == FRAME_WHOLE;
}

size_t handle_input(struct session *session, const char *data, size_t size, bool *paused)
{
	struct message message;
	size_t used = 0;

	/* What was committed before the client sent these messages must reach it first. */
	if (session->listener.subscriptions.count > 0)
		hub_catch_up(session->listener.hub);

	for (*paused = false;; used += message.size) {
		session_check_loss(session);
		if (session->phase == ENDED ||
		    !next_message(session, data + used, size - used, &message))
			break;
		if (session->phase != SERVING)
			*paused = log_in(session, &message, used + message.size < size) == PENDING;
		else
			*paused = (session->out.size >= OUTPUT_PAUSE && !session->ending) ||
			          serve(session, &message) == PENDING;
		if (*paused)
			break;
	}
	return session->phase == ENDED ? size : used;
}
