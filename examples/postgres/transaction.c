/*
 * transaction.c: a transaction as a batch, a subtransaction as a mark in it, and a commit as the
 * library's two steps. All that can wait or fail comes before PostgreSQL's commit.
 */
#include <postgres.h>

#include <access/xact.h>
#include <commands/dbcommands.h>
#include <miscadmin.h>
#include <utils/lsyscache.h>
#include <utils/memutils.h>
#include <utils/resowner.h>

#include "common/channel_name.h"
#include "keeper.h"
#include "membership.h"
#include "order.h"
#include "room.h"
#include "settings.h"
#include "shared.h"
#include "transaction.h"

/* The messages from @mark on go if subtransaction @id, or one around it, is rolled back. */
struct savepoint {
	SubTransactionId id;
	size_t mark;
};

static struct {
	char prefix[MAX_DATABASE_PREFIX + 1]; /* a database that is in use cannot be renamed */
	struct nudge_batch *batch;            /* empty between transactions */
	uint32 era; /* in which we joined the bus; 0 if we must join anew */
} session;

static struct transaction {
	bool notifies;    /* it has called transaction_add(), so the hooks have work to do */
	bool committed;   /* nothing can undo it now, and on_release() will announce it */
	size_t prepared;  /* how many of the batch's messages */
	List *savepoints; /* by rising id */
} current;

static void forget_transaction(void)
{
	nudge_batch_rewind(session.batch, 0);
	current = (struct transaction){0};
}

/* Deferred triggers have run by now. An error here or later aborts the transaction. */
static void prepare(void)
{
	if (!nudge_batch_mark(session.batch))
		return;
	order_wait(session.prefix);
	room_prepare(session.batch);
	current.prepared = nudge_batch_mark(session.batch);
	/* With no xid it has no changes to show, and can be seen only by releasing a lock. */
	if (TransactionIdIsValid(GetTopTransactionIdIfAny()))
		order_enter();
}

/* Such a listener has the messages, but sleeps on until something else wakes it. */
static void log_unwoken(int count)
{
	static bool logged;

	if (count <= 0 || logged)
		return;
	logged = true;
	ereport(LOG, errmsg("pg_nudge could not wake %d of its listeners", count),
	        errhint("A listener's FIFO must stay in the bus's directory, and one that is woken "
	                "by a signal must run as the server's user."));
}

/* It is too late for an error, so whatever goes wrong ends in a gap. */
static void announce(void)
{
	/* Another extension may have notified from its own hook, after we had prepared. */
	bool whole = current.prepared == nudge_batch_mark(session.batch);
	int unwoken = 0;

	if (current.prepared) {
		if (order_is_overtaken()) {
			nudge_abort(membership.me);
		} else if ((unwoken = nudge_commit(membership.me)) < 0) {
			session.era = 0;
		} else {
			shared_count(TRANSACTIONS, 1);
			shared_count(NOTIFICATIONS, (int64)current.prepared);
		}
		/*
		 * We may have been overtaken since we asked, and then published out of order. In
		 * another era, we may have published on a bus that nobody hears.
		 */
		if (order_leave() || session.era != pg_atomic_read_u32(&shared->era))
			whole = false;
	}
	if (!whole)
		keeper_owe_gap();
	forget_transaction();
	log_unwoken(unwoken);
}

static void discard(void)
{
	nudge_abort(membership.me);
	order_leave();
	/* This is how a member learns that it has lost its slot: nobody sends us messages. */
	if (nudge_pending(membership.me) & NUDGE_CHANNEL)
		session.era = 0;
	forget_transaction();
}

static void on_transaction(XactEvent event, void *unused)
{
	if (!current.notifies)
		return;
	switch (event) {
	case XACT_EVENT_PRE_COMMIT:
		prepare();
		break;
	case XACT_EVENT_COMMIT:
		current.committed = true;
		/* One with no xid enters only now, just before it releases its locks. */
		if (current.prepared)
			order_enter();
		break;
	case XACT_EVENT_PRE_PREPARE:
		if (nudge_batch_mark(session.batch))
			ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			        errmsg("a transaction that has notified through pg_nudge cannot be "
			               "prepared"));
		break;
	case XACT_EVENT_PREPARE:
	case XACT_EVENT_ABORT:
		/* An error can follow the commit of a transaction with no xid. It still stands. */
		if (!current.committed)
			discard();
		break;
	default: /* a parallel worker's, and it cannot notify */
		break;
	}
}

/* XACT_EVENT_COMMIT comes while the locks are still held. This is the first hook after that. */
static void on_release(ResourceReleasePhase phase, bool is_commit, bool is_top_level, void *unused)
{
	if (current.committed && is_top_level && phase == RESOURCE_RELEASE_AFTER_LOCKS)
		announce();
}

/* Ids rise within a transaction, so all that began after @id, and so inside it, go with it. */
static void on_subtransaction(SubXactEvent event, SubTransactionId id, SubTransactionId parent,
                              void *unused)
{
	while (event == SUBXACT_EVENT_ABORT_SUB && current.savepoints) {
		struct savepoint *last = llast(current.savepoints);

		if (last->id < id)
			break;
		nudge_batch_rewind(session.batch, last->mark);
		current.savepoints = list_delete_last(current.savepoints);
		pfree(last);
	}
}

/* Only a subtransaction that notifies gets a savepoint, and there are no more than messages. */
static void note_subtransaction(void)
{
	struct savepoint now = {GetCurrentSubTransactionId(), nudge_batch_mark(session.batch)};
	struct savepoint *last = current.savepoints ? llast(current.savepoints) : NULL;

	if (now.id <= (last ? last->id : TopSubTransactionId))
		return;
	/* The last one has kept no message, so this one takes its place. */
	if (last && last->mark == now.mark) {
		*last = now;
		return;
	}

	MemoryContext before = MemoryContextSwitchTo(TopTransactionContext);

	current.savepoints =
		lappend(current.savepoints, memcpy(palloc(sizeof now), &now, sizeof now));
	MemoryContextSwitchTo(before);
}

/* The hooks are installed only now, so that they cost other backends nothing. */
static void start_session(void)
{
	char *database = get_database_name(MyDatabaseId);

	if (!database)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_DATABASE),
		        errmsg("this process has no database to notify in"));
	RegisterXactCallback(on_transaction, NULL);
	RegisterSubXactCallback(on_subtransaction, NULL);
	RegisterResourceReleaseCallback(on_release, NULL);
	database_prefix(session.prefix, database);
}

/* A batch belongs to one bus, so a transaction stays on the bus that it first notified on. */
static void join(void)
{
	uint32 era = keeper_await();

	session.era = 0;
	nudge_batch_destroy(session.batch);
	session.batch = NULL;

	int error = membership_renew("postgres");

	if (!error)
		error = nudge_batch_create(membership.bus, NUDGE_BATCH_FOLD, &session.batch);
	if (error)
		membership_report(ERROR, error);
	session.era = era;
}

static void raise_not_added(int error)
{
	struct nudge_bus_options limits = {.size = sizeof limits};

	nudge_bus_limits(membership.bus, &limits);
	if (error == -E2BIG)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
		        errmsg("too many notifications in one transaction: the limit is %u bytes",
		               limits.max_batch),
		        errhint("nudge.max_batch sets the limit of a new bus."));
	if (error == -EMSGSIZE)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
		        errmsg("the payload is too long for this bus: the limit is %u bytes",
		               limits.max_payload));
	ereport(ERROR, errcode(error == -ENOMEM ? ERRCODE_OUT_OF_MEMORY : ERRCODE_INTERNAL_ERROR),
	        errmsg("cannot keep the notification: %s", nudge_strerror(error)));
}

void transaction_add(const char *channel, const char *payload)
{
	char name[MAX_DATABASE_PREFIX + MAX_SQL_NAME + 1];

	if (!*session.prefix)
		start_session();
	if (!current.notifies && (!session.era || session.era != pg_atomic_read_u32(&shared->era)))
		join();
	current.notifies = true;
	note_subtransaction();
	strlcpy(stpcpy(name, session.prefix), channel, MAX_SQL_NAME + 1);

	/* nudge-server gives its clients the tag as the notifier's pid. */
	int error = nudge_batch_add(session.batch, name, payload, strlen(payload), MyProcPid);

	if (error)
		raise_not_added(error);
}
