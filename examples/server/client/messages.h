/*
 * messages.h: what a session does with each message from its client. A connection uses the first
 * two calls. The rest are handle_input()'s handlers, each in the file named above it.
 */
#ifndef SERVER_MESSAGES_H
#define SERVER_MESSAGES_H

#include "execute/session.h"

/*
 * Handle the whole messages at the start of @data, and return how many bytes that used up. It
 * stops early, setting *@paused, while a commit or a password waits, or the output is full. Offer
 * the rest again.
 */
size_t handle_input(struct session *session, const char *data, size_t size, bool *paused);

/* Call this with the first byte from the socket, which may begin TLS without asking. */
void handle_first_byte(struct session *session, char byte);

/* startup.c. A failure ends the session. */
enum progress handle_startup(struct session *session, struct reader *body, bool more_follows);
enum progress handle_password(struct session *session, struct reader *body);

/* query.c */
enum progress handle_query(struct session *session, struct reader *body);

/* extended.c */
enum progress handle_parse(struct session *session, struct reader *body);
enum progress handle_bind(struct session *session, struct reader *body);
enum progress handle_describe(struct session *session, struct reader *body);
enum progress handle_execute(struct session *session, struct reader *body);
enum progress handle_close(struct session *session, struct reader *body);
enum progress handle_sync(struct session *session, struct reader *body);

static inline enum progress done_if(bool success)
{
	return success ? DONE : FAILED;
}

#endif
