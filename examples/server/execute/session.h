/*
 * session.h: one client's conversation, as bytes in and bytes out. It knows no socket and never
 * waits: a message that cannot be finished yet is left in the input and handled again later.
 */
#ifndef SERVER_SESSION_H
#define SERVER_SESSION_H

#include "access/gate.h"
#include "base/config.h"
#include "base/limits.h"
#include "process/roster.h"
#include "transaction.h"
#include "wire/reader.h"
#include "wire/reply.h"

/* What the sessions of one worker share. */
struct worker_state {
	const struct config *config;
	struct gate *gate;
	struct roster *roster;
	struct worker_record *record; /* this worker's, in the roster */
	struct hub hub;
	struct arena syntax; /* the statement of a simple query */
	struct arena values; /* of one row */
	struct buffer row;   /* the fields of one row */
	struct error error;  /* why the latest call failed */
};

void worker_state_free(struct worker_state *worker);

/* Whether the current statement ends the transaction. */
enum ending {
	NOT_ENDING,
	COMMIT_DUE,
	ROLLBACK_DUE
};

enum phase {
	STARTING,
	PROVING, /* that it knows the password */
	SERVING,
	ENDED
};

/* The outcome of handling a message. */
enum progress {
	DONE,
	FAILED,  /* the worker's error says why */
	PENDING, /* it waits for room on the bus or in the output, or for its turn to be checked */
};

struct session {
	struct worker_state *worker;
	enum phase phase;
	struct buffer out;
	struct listener listener;
	struct transaction transaction;
	struct settings settings;
	struct store store;

	struct client_record *record; /* in the roster; NULL until it has started up */
	int32_t pid;
	char database[MAX_SQL_NAME + 1];
	unsigned declined;   /* a bit for each kind of encryption that it has asked for */
	bool short_of_files; /* its worker is, so it is refused when it starts up */
	bool skipping;       /* everything up to Sync, after an error */

	/* How far the current message has got, in case it has to wait and be handled again. */
	size_t query_offset;   /* of the next statement of a simple query that has started, or 0 */
	enum ending ending;    /* once set, all that is left to do is complete_statement() */
	bool chain;            /* another transaction follows the commit */
	int64_t waiting_since; /* when its commit or its password first had to wait, or 0 */
	char tag[32];          /* for the CommandComplete that follows the commit, or empty */

	struct peer peer;
	char user[MAX_SQL_NAME + 1];
	struct tls *tls;     /* through which the connection passes `out` and the input, or NULL */
	struct scram *scram; /* while it is PROVING */
	struct tally *tally; /* likewise */
	struct buffer pairs; /* of the start-up packet, which take effect after that */
};

void session_init(struct session *session, struct worker_state *worker);
/* Free all but the output and `tls`, which the caller still has to send and free. */
void session_end(struct session *session);
/* Tell the client and the log the worker's error, and end. */
void session_fatal(struct session *session);
/* End the session, with an explanation, if it has missed a notification. */
void session_check_loss(struct session *session);

/* The value of a built-in setting. */
const char *session_setting(struct session *session, const char *name);

/* Send a notice or a warning, unless client_min_messages hides it. */
void session_notice(struct session *session, bool warning, const struct error *notice);
/* The same, as the lexer calls it. */
void session_lexer_notice(void *session, const struct error *notice);

/* Start a transaction if none is in progress. */
void session_start_transaction(struct session *session);
/* Set what CommandComplete will say of the current statement. */
void session_set_tag(struct session *session, const char *tag);
/* Send what may be sent between transactions, and ReadyForQuery. */
void session_ready(struct session *session);

#endif
