/*
 * session.h: one client's conversation, as bytes in and bytes out. It knows no socket and never
 * waits: a message that cannot be finished yet is left in the input and handled again later.
 */
#ifndef SERVER_SESSION_H
#define SERVER_SESSION_H

#include "base/config.h"
#include "process/roster.h"
#include "transaction.h"
#include "wire/protocol.h"

/* What the sessions of one worker share. */
struct host {
	const struct config *config;
	struct roster *roster;
	struct post *post;
	struct hub hub;
	struct arena syntax; /* the statement of a simple query */
	struct arena values; /* of one row */
	struct buffer row;
	struct error error;
};

void host_free(struct host *host);

enum ending {
	NOT_ENDING,
	COMMIT_DUE,
	ROLLBACK_DUE
};

enum phase {
	STARTING,
	SERVING,
	ENDED
};

enum progress {
	DONE,
	FAILED,  /* the host's error says why */
	PENDING, /* for room on the bus or in the output */
};

struct session {
	struct host *host;
	enum phase phase;
	struct buffer out;
	struct listener listener;
	struct transaction transaction;
	struct settings settings;
	struct store store;

	struct seat *seat;
	int32_t pid;
	char database[MAX_NAME + 1];
	unsigned probes;     /* the requests for encryption that were declined */
	bool short_of_files; /* so it will be turned away */
	bool skipping;       /* everything up to Sync, after an error */

	/* The message in hand. */
	size_t query_offset; /* of the next statement of a simple query that has started, or 0 */
	enum ending ending;  /* of the transaction; once set, the message resumes with
	                        session_complete() */
	bool chain;          /* another transaction follows the commit */
	int64_t refused_at;  /* when the bus first had no room for the commit, or 0 */
	char tag[32];        /* for the CommandComplete that follows the commit, or empty */
};

void session_init(struct session *session, struct host *host);
/* Free all but the output, which the caller still has to send and free. */
void session_end(struct session *session);
/* Tell the client and the log the host's error, and end. */
void session_fatal(struct session *session);
/* End the session, with an explanation, if it has missed a notification. */
void session_check_loss(struct session *session);

void session_notice(struct session *session, bool warning, const struct error *notice);
/* The same, as the lexer calls it. */
void session_lexer_notice(void *session, const struct error *notice);

/* Start a transaction if none is in progress. */
void session_begin(struct session *session);
void session_tag(struct session *session, const char *tag);
/* End the transaction if that is due, then send the tag if there is one. */
enum progress session_complete(struct session *session);
/* Send what may be sent between transactions, and ReadyForQuery. */
void session_ready(struct session *session);

#endif
