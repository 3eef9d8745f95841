/* transaction.c: nothing but a commit touches the bus. */
#include "transaction.h"

#include <errno.h>

#include "base/config.h"

enum {
	LARGEST_SPARE_BATCH = 64 * 1024
};

struct action {
	bool listen;
	uint32_t listens;           /* of new channels, in the actions up to this one */
	char channel[MAX_NAME + 1]; /* empty for UNLISTEN * */
};

struct savepoint {
	size_t notifications, actions, settings;
	uint64_t portals;
	char name[MAX_NAME + 1];
};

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

static int borrow_batch(struct transaction *transaction)
{
	struct hub *hub = transaction->listener->hub;

	transaction->batch = hub->spare_batch;
	transaction->batch_bytes = 0;
	hub->spare_batch = NULL;
	return transaction->batch
	               ? 0
	               : nudge_batch_create(hub->bus, NUDGE_BATCH_FOLD, &transaction->batch);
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

static size_t notifications(const struct transaction *transaction)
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
	if (strlen(channel) > MAX_NAME)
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

static struct action *first_action(const struct transaction *transaction)
{
	return (struct action *)transaction->actions.data;
}

static size_t count_actions(const struct transaction *transaction)
{
	return transaction->actions.size / sizeof(struct action);
}

static bool add_action(struct transaction *transaction, bool listen, const char *channel,
                       struct error *error)
{
	const struct table *subscriptions = &transaction->listener->subscriptions;
	size_t count = count_actions(transaction);
	struct action action = {.listen = listen};

	action.listens = (count ? first_action(transaction)[count - 1].listens : 0) +
	                 (listen && !table_find(subscriptions, channel));
	if (subscriptions->count + action.listens > MAX_CHANNELS)
		return fail(error, LIMIT_EXCEEDED, "too many channels: the limit is %d",
		            MAX_CHANNELS);
	if (count >= 2 * MAX_CHANNELS)
		return fail(error, LIMIT_EXCEEDED,
		            "too many LISTENs and UNLISTENs in one transaction: the limit is %d",
		            2 * MAX_CHANNELS);
	memcpy(action.channel, channel, strnlen(channel, MAX_NAME));
	buffer_append(&transaction->actions, &action, sizeof action);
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

/* Subscriptions end only after all actions, so one that is dropped and renewed misses nothing. */
static void apply_actions(struct transaction *transaction)
{
	struct listener *listener = transaction->listener;
	const struct action *actions = first_action(transaction);
	size_t count = count_actions(transaction), start = count;
	struct subscription *subscription, *next;

	/* What came before the last UNLISTEN * has no effect. */
	while (start > 0 && *actions[start - 1].channel)
		start--;
	if (start > 0)
		for (next = table_first(&listener->subscriptions); next;
		     next = table_next(&next->entry))
			next->ending = true;

	for (size_t i = start; i < count; i++) {
		subscription = actions[i].listen
		                       ? listener_subscribe(listener, actions[i].channel)
		                       : table_find(&listener->subscriptions, actions[i].channel);
		if (subscription)
			subscription->ending = !actions[i].listen;
	}

	size_t before = listener->subscriptions.count;

	for (size_t i = start; i < count; i++)
		if ((subscription = table_find(&listener->subscriptions, actions[i].channel)) &&
		    subscription->ending)
			listener_unsubscribe(subscription);
	for (next = start > 0 ? table_first(&listener->subscriptions) : NULL;
	     (subscription = next);) {
		next = table_next(&subscription->entry);
		if (subscription->ending)
			listener_unsubscribe(subscription);
	}
	if (listener->subscriptions.count < before)
		listener_sift(listener);
}

static struct savepoint *newest_savepoint(const struct transaction *transaction)
{
	const struct buffer *all = &transaction->savepoints;

	return all->size ? (struct savepoint *)(all->data + all->size) - 1 : NULL;
}

bool transaction_save(struct transaction *transaction, const char *name, struct error *error)
{
	struct savepoint savepoint = {
		.notifications = notifications(transaction),
		.actions = transaction->actions.size,
		.settings = transaction->settings->change_bytes,
		.portals = transaction->store->serial,
	};

	if (transaction->savepoints.size >= MAX_SAVEPOINTS * sizeof savepoint)
		return fail(error, LIMIT_EXCEEDED, "too many savepoints: the limit is %d",
		            MAX_SAVEPOINTS);
	memcpy(savepoint.name, name, strnlen(name, MAX_NAME));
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
		nudge_batch_rewind(transaction->batch, to.notifications);
	transaction->actions.size = to.actions;
	settings_rewind(transaction->settings, to.settings);
}

bool transaction_restore(struct transaction *transaction, const char *name, struct error *error)
{
	if (!unwind_to(transaction, name, error))
		return false;
	undo(transaction);
	store_drop_portals(transaction->store, newest_savepoint(transaction)->portals, NULL);
	transaction->state = OPEN_BLOCK;
	return true;
}

static void finish(struct transaction *transaction)
{
	return_batch(transaction);
	buffer_consume(&transaction->actions, transaction->actions.size);
	buffer_consume(&transaction->savepoints, transaction->savepoints.size);
	store_drop_portals(transaction->store, 0, NULL);
	transaction->state = NO_BLOCK;
	transaction->active = transaction->queried = false;
}

static int publish(struct transaction *transaction)
{
	struct nudge_member *me = transaction->listener->hub->me;

	if (notifications(transaction) == 0) {
		apply_actions(transaction);
		return 0;
	}
	if (count_actions(transaction) == 0)
		return nudge_publish_batch(me, transaction->batch, 0);

	/* It must hear itself on a channel that it joins, but join only if the commit succeeds. */
	int result = nudge_prepare(me, transaction->batch, 0);

	if (result < 0)
		return result;
	apply_actions(transaction);
	return nudge_commit(me);
}

enum commit_result transaction_commit(struct transaction *transaction, struct error *error)
{
	int result = publish(transaction);

	/* -EDEADLK: this worker is itself the one behind, and will catch up meanwhile. */
	if (result == -EAGAIN || result == -EDEADLK)
		return COMMIT_REFUSED;
	if (result < 0) {
		bus_error(transaction, result, error);
		return COMMIT_FAILED;
	}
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
