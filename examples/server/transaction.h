/*
 * transaction.h: what a connection has asked for since its last commit. Its notifications are one
 * batch, so they reach the bus together or not at all, and a savepoint is a mark in that batch.
 *
 * Each session has one, on which execute/ runs its statements. As those start, execute/ and client/
 * set `state`, `active` and `queried`; the end of the transaction resets them here.
 */
#ifndef SERVER_TRANSACTION_H
#define SERVER_TRANSACTION_H

#include "hub.h"
#include "state/settings.h"
#include "state/store.h"

/* A block is a transaction that goes on after its first statement. */
enum transaction_state {
	NO_BLOCK,       /* at most one statement has started */
	IMPLICIT_BLOCK, /* several have, in one query or before one Sync */
	OPEN_BLOCK,     /* after BEGIN */
	FAILED_BLOCK,   /* after BEGIN and an error */
};

struct transaction {
	struct listener *listener;
	struct settings *settings;
	struct store *store;

	enum transaction_state state;
	bool active;               /* a statement has started, so notifications are held back */
	bool queried;              /* it is too late to change the isolation level */
	struct nudge_batch *batch; /* NULL until its first notification */
	size_t batch_bytes;        /* added to it, counted generously; a rewind frees none */
	struct buffer actions;     /* an array of struct listen_action */
	size_t new_channels;       /* how many of those LISTEN to a channel that is new */
	struct buffer savepoints;  /* an array, oldest first */
};

enum commit_result {
	COMMITTED,
	COMMIT_NO_ROOM,
	COMMIT_FAILED
};

/* The calls that return a bool set @error when they return false. */

/* Listeners see @pid as the sender. */
bool transaction_notify(struct transaction *transaction, const char *channel, const char *payload,
                        int32_t pid, struct error *error);
bool transaction_listen(struct transaction *transaction, const char *channel, struct error *error);
/* A NULL @channel is all of them. */
bool transaction_unlisten(struct transaction *transaction, const char *channel,
                          struct error *error);

/* SAVEPOINT, RELEASE SAVEPOINT and ROLLBACK TO SAVEPOINT. */
bool transaction_save(struct transaction *transaction, const char *name, struct error *error);
bool transaction_release(struct transaction *transaction, const char *name, struct error *error);
bool transaction_restore(struct transaction *transaction, const char *name, struct error *error);

/*
 * Never waits. After COMMIT_NO_ROOM nothing has changed, and the commit can be tried again. After
 * COMMIT_FAILED, which sets @error, the caller must roll back.
 */
enum commit_result transaction_commit(struct transaction *transaction, struct error *error);
void transaction_rollback(struct transaction *transaction);
/* After an error: fail a block that BEGIN opened, and roll back any other. */
void transaction_fail(struct transaction *transaction);
void transaction_free(struct transaction *transaction);

static inline bool in_explicit_block(const struct transaction *transaction)
{
	return transaction->state == OPEN_BLOCK || transaction->state == FAILED_BLOCK;
}

#endif
