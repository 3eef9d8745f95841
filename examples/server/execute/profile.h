/* profile.h: how a session shows itself to the operator, in the roster and in the log. */
#ifndef SERVER_PROFILE_H
#define SERVER_PROFILE_H

#include "execute/session.h"

/* Show who the client is, and its channels. It must have started up. */
void profile_show(struct session *session);
/* Show its state and what it is owed, of which @unsent bytes are in its output. */
void profile_show_state(struct session *session, size_t unsent);

/* Log the @message about a client, and who that is. */
void log_client(struct session *session, const char *message);
/* The same, as the reason for which it is refused or disconnected. */
void log_dismissal(struct session *session, const char *reason);

#endif
