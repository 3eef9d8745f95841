/*
 * transaction.c: how the server publishes. NOTIFY adds to a batch in private memory, and LISTEN and
 * UNLISTEN add to a list, so nothing but a commit touches the bus.
 */
#include "transaction.h"

#include <errno.h>

#include "base/limits.h"

enum {
	LARGEST_SPARE_BATCH = 64 * KIB, /* a larger one is destroyed, to give its memory back */
};

/* How far each part of the transaction had got. */
struct savepoint {
	size_t batch_mark;
	size_t actions_size, new_channels;
	size_t settings_mark;
	uint64_t portal_serial;
	char name[MAX_SQL_NAME + 1];
};

/* == NOTIFY == */

/* Explain @result, an error of the library, and return false. */
static bool bus_error(const struct transaction *transaction, int result, struct error *error)
{
	struct nudge_bus_options limits = {.size = sizeof limits};

	nudge_bus_limits(transaction->listener->hub->bus, &limits);
	if (result == -E2BIG)
		return fail(error, LIMIT_EXCEEDED,
		            "too many notifications in one transaction: the limit is %u bytes",
		            limits.max_batch);
	if (result == -EMSGSIZE)
		return fail(error, INVALID_VALUE,
		            "payload string too long: this bus takes %u bytes", limits.max_payload);
	return fail(error, SYSTEM_ERROR, "cannot notify: %s", nudge_strerror(result));
}

/* Most transactions end before the next one starts, so one batch serves nearly all of them. */
static int borrow_batch(struct transaction *transaction)
{
	struct hub *hub = transaction->listener->hub;

	transaction->batch = hub->spare_batch;
	transaction->batch_bytes = 0;
	hub->spare_batch = NULL;
	if (transaction->batch)
		return 0;
	/* As in PostgreSQL, a notification that is repeated in one transaction is sent once. */
	return nudge_batch_create(hub->bus, NUDGE_BATCH_FOLD, &transaction->batch);
}

static void return_batch(struct transaction *transaction)
{
	struct hub *hub = transaction->listener->hub;

	if (!transaction->batch)
		return;
	if (hub->spare_batch || transaction->batch_bytes > LARGEST_SPARE_BATCH) {
		nudge_batch_destroy(transaction->batch);
	} else {
		nudge_batch_rewind(transaction->batch, 0);
		hub->spare_batch = transaction->batch;
	}
	transaction->batch = NULL;
}

static size_t count_notifications(const struct transaction *transaction)
{
	return transaction->batch ? nudge_batch_mark(transaction->batch) : 0;
}

bool transaction_notify(struct transaction *transaction, const char *channel, const char *payload,
                        int32_t pid, struct error *error)
{
	char name[NUDGE_MAX_CHANNEL + 1];
	size_t size = strlen(payload);

	if (!*channel)
		return fail(error, INVALID_VALUE, "channel name cannot be empty");
	if (strlen(channel) > MAX_SQL_NAME)
		return fail(error, INVALID_VALUE, "channel name too long");
	if (size > MAX_PAYLOAD)
		return fail(error, INVALID_VALUE, "payload string too long");
	listener_bus_name(transaction->listener, channel, name);

	int result = transaction->batch ? 0 : borrow_batch(transaction);

	if (result == 0)
		result = nudge_batch_add(transaction->batch, name, payload, size, (uint64_t)pid);
	transaction->batch_bytes += size + sizeof name;
	return result == 0 || bus_error(transaction, result, error);
}

/* == LISTEN and UNLISTEN == */

static size_t count_actions(const struct transaction *transaction)
{
	return transaction->actions.size / sizeof(struct listen_action);
}

static bool add_action(struct transaction *transaction, bool listen, const char *channel,
                       struct error *error)
{
	const struct table *subscriptions = &transaction->listener->subscriptions;
	size_t new_channels =
		transaction->new_channels + (listen && !table_find(subscriptions, channel));
	struct listen_action action = {.listen = listen};

	if (subscriptions->count + new_channels > MAX_CHANNELS)
		return fail(error, LIMIT_EXCEEDED, "too many channels: the limit is %d",
		            MAX_CHANNELS);
	/* That is enough to replace every channel with another. */
	if (count_actions(transaction) >= 2 * MAX_CHANNELS)
		return fail(error, LIMIT_EXCEEDED,
		            "too many LISTENs and UNLISTENs in one transaction: the limit is %d",
		            2 * MAX_CHANNELS);
	memcpy(action.channel, channel, strnlen(channel, MAX_SQL_NAME));
	buffer_append(&transaction->actions, &action, sizeof action);
	transaction->new_channels = new_channels;
	return true;
}

bool transaction_listen(struct transaction *transaction, const char *channel, struct error *error)
{
	return add_action(transaction, true, channel, error);
}

bool transaction_unlisten(struct transaction *transaction, const char *channel, struct error *error)
{
	return add_action(transaction, false, channel ? channel : "", error);
}

static void apply_actions(struct transaction *transaction)
{
	listener_apply(transaction->listener, (struct listen_action *)transaction->actions.data,
	               count_actions(transaction));
}

/* == Savepoints == */

static struct savepoint *newest_savepoint(const struct transaction *transaction)
{
	const struct buffer *all = &transaction->savepoints;

	return all->size ? (struct savepoint *)(all->data + all->size) - 1 : NULL;
}

bool transaction_save(struct transaction *transaction, const char *name, struct error *error)
{
	struct savepoint savepoint = {
		.batch_mark = count_notifications(transaction),
		.actions_size = transaction->actions.size,
		.new_channels = transaction->new_channels,
		.settings_mark = transaction->settings->change_bytes,
		.portal_serial = transaction->store->serial,
	};

	if (transaction->savepoints.size >= MAX_SAVEPOINTS * sizeof savepoint)
		return fail(error, LIMIT_EXCEEDED, "too many savepoints: the limit is %d",
		            MAX_SAVEPOINTS);
	memcpy(savepoint.name, name, strnlen(name, MAX_SQL_NAME));
	buffer_append(&transaction->savepoints, &savepoint, sizeof savepoint);
	return true;
}

/* Forget the savepoints that are newer than the newest one called @name. */
static bool unwind_to(struct transaction *transaction, const char *name, struct error *error)
{
	const struct savepoint *all = (struct savepoint *)transaction->savepoints.data;

	for (size_t count = transaction->savepoints.size / sizeof *all; count > 0; count--) {
		if (strcmp(all[count - 1].name, name) == 0) {
			transaction->savepoints.size = count * sizeof *all;
			return true;
		}
	}
	return fail(error, UNKNOWN_SAVEPOINT, "savepoint \"%s\" does not exist", name);
}

bool transaction_release(struct transaction *transaction, const char *name, struct error *error)
{
	if (!unwind_to(transaction, name, error))
		return false;
	transaction->savepoints.size -= sizeof(struct savepoint);
	return true;
}

/* Undo the work since the newest savepoint, or all of it. */
static void undo(struct transaction *transaction)
{
	const struct savepoint *newest = newest_savepoint(transaction);
	struct savepoint to = newest ? *newest : (struct savepoint){0};

	if (transaction->batch)
		nudge_batch_rewind(transaction->batch, to.batch_mark);
	transaction->actions.size = to.actions_size;
	transaction->new_channels = to.new_channels;
	settings_rewind(transaction->settings, to.settings_mark);
}

bool transaction_restore(struct transaction *transaction, const char *name, struct error *error)
{
	if (!unwind_to(transaction, name, error))
		return false;
	undo(transaction);
	store_drop_portals(transaction->store, newest_savepoint(transaction)->portal_serial, NULL);
	transaction->state = OPEN_BLOCK;
	return true;
}

/* == Commit and rollback == */

static void finish(struct transaction *transaction)
{
	return_batch(transaction);
	buffer_consume(&transaction->actions, transaction->actions.size);
	transaction->new_channels = 0;
	buffer_consume(&transaction->savepoints, transaction->savepoints.size);
	store_drop_portals(transaction->store, 0, NULL);
	transaction->state = NO_BLOCK;
	transaction->active = transaction->queried = false;
}

/* Never waits for room. Returns a negative errno on failure. */
static int publish(struct transaction *transaction)
{
	struct nudge_member *me = transaction->listener->hub->me;

	if (count_notifications(transaction) == 0) {
		apply_actions(transaction);
		return 0;
	}
	if (count_actions(transaction) == 0)
		return nudge_publish_batch(me, transaction->batch, 0);

	/*
	 * The session must hear its own NOTIFY on a channel that it starts to LISTEN to, so it has
	 * to subscribe first. But it must not subscribe if the commit fails. Preparing the batch
	 * takes its room on the bus, after which the commit cannot be refused.
	 */
	int result = nudge_prepare(me, transaction->batch, 0);

	if (result < 0)
		return result;
	apply_actions(transaction);
	return nudge_commit(me);
}

enum commit_result transaction_commit(struct transaction *transaction, struct error *error)
{
	int result = publish(transaction);

	/* -EDEADLK means that this worker is itself behind. It catches up before the next try. */
	if (result == -EAGAIN || result == -EDEADLK)
		return COMMIT_NO_ROOM;
	if (result < 0) {
		bus_error(transaction, result, error);
		return COMMIT_FAILED;
	}
	transaction->listener->hub->notified += count_notifications(transaction);
	settings_commit(transaction->settings);
	finish(transaction);
	return COMMITTED;
}

void transaction_rollback(struct transaction *transaction)
{
	settings_rewind(transaction->settings, 0);
	finish(transaction);
}

void transaction_fail(struct transaction *transaction)
{
	if (in_explicit_block(transaction)) {
		undo(transaction);
		transaction->state = FAILED_BLOCK;
	} else {
		transaction_rollback(transaction);
	}
}

void transaction_free(struct transaction *transaction)
{
	transaction_rollback(transaction);
	buffer_free(&transaction->actions);
	buffer_free(&transaction->savepoints);
}
