/*
 * functions.c: the SQL functions, which notify, report on the bus, or answer the questions that
 * drivers ask of any server.
 */
#include "execute/functions.h"

#include <inttypes.h>

#include "execute/activity_view.h"
#include "execute/assign.h"
#include "wire/array_text.h"
#include "wire/json.h"
#include "wire/types.h"

static struct worker_state *worker_of(const struct call *call)
{
	return call->session->worker;
}

static bool notify(struct call *call)
{
	const char *channel = call->arguments[0], *payload = call->arguments[1];

	return transaction_notify(&call->session->transaction, channel ? channel : "",
	                          payload ? payload : "", call->session->pid,
	                          &worker_of(call)->error);
}

static struct nudge_stats stats_of(const struct session *session)
{
	struct nudge_stats stats = {.size = sizeof stats};

	nudge_stats_read(session->worker->hub.bus, &stats);
	return stats;
}

/* How near the bus is to refusing a commit: for one member's sake, or for want of memory. */
static bool queue_usage(struct call *call)
{
	struct worker_state *worker = worker_of(call);
	struct nudge_bus *bus = worker->hub.bus;
	struct nudge_bus_options limits = {.size = sizeof limits};

	hub_catch_up(&worker->hub);
	nudge_bus_limits(bus, &limits);

	nudge_id *members = arena_allocate(&worker->values, limits.members * sizeof *members);
	double usage = (double)stats_of(call->session).backlog_used / limits.backlog_size;

	for (int i = 0, count = nudge_members(bus, members, limits.members); i < count; i++) {
		struct nudge_member_info info = {.size = sizeof info};

		if (nudge_describe(bus, members[i], &info) < 0 || info.flags & NUDGE_MEMBER_DROP)
			continue;
		double share = info.behind ? 1 : (double)info.backlog / limits.backlog_limit;

		usage = share > usage ? share : usage;
	}
	call->result = arena_format(&worker->values, "%.15g", usage);
	return true;
}

const char *const wakeup_counter_names[] = {
	"signaled_needed", "signaled_uncertain", "avoided_wakeups",    "already_advancing",
	"already_ahead",   "necessary_wakeups",  "unnecessary_wakeups"};

void read_wakeup_counters(struct session *session, const char *values[WAKEUP_COUNTERS])
{
	struct nudge_stats s = stats_of(session);
	uint64_t counters[] = {s.signaled_needed,    s.signaled_uncertain, s.avoided_wakeups,
	                       s.already_advancing,  s.already_ahead,      s.necessary_wakeups,
	                       s.unnecessary_wakeups};

	for (size_t i = 0; i < WAKEUP_COUNTERS; i++)
		values[i] = arena_format(&session->worker->values, "%" PRIu64, counters[i]);
}

/* The counters are the whole bus's, so a user who is held to a database must not change them. */
static bool reset_wakeup_counters(struct call *call)
{
	if (!call->session->peer.trusted)
		return fail(&worker_of(call)->error, NO_PRIVILEGE,
		            "permission denied for function pg_reset_async_wakeup_stats: it needs "
		            "a trusted local user, and a password is not enough");
	nudge_stats_reset(worker_of(call)->hub.bus);
	return true;
}

static bool backend_pid(struct call *call)
{
	call->result = arena_format(&worker_of(call)->values, "%d", call->session->pid);
	return true;
}

/* The result is a copy, because a later call in the same row may change the setting. */
static bool show(struct call *call, const char *name)
{
	struct worker_state *worker = worker_of(call);
	const char *value = settings_get(&call->session->settings, name, &worker->error);

	call->result = value ? arena_copy(&worker->values, value, strlen(value)) : NULL;
	return value != NULL;
}

static bool current_setting(struct call *call)
{
	const char *name = call->arguments[0], *missing_ok = call->arguments[1];

	call->result = NULL;
	return !name || show(call, name) || (missing_ok && *missing_ok == 't');
}

static bool set_config(struct call *call)
{
	struct assignment assignment = {.name = call->arguments[0], .value = call->arguments[1]};
	const char *local = call->arguments[2];

	if (!assignment.name)
		return fail(&worker_of(call)->error, NULL_NOT_ALLOWED,
		            "SET requires parameter name");
	return assign(call->session, &assignment, local && *local == 't') &&
	       show(call, assignment.name);
}

static bool session_user(struct call *call)
{
	return show(call, "session_authorization");
}

static bool current_user(struct call *call)
{
	return show(call, "role") && (strcmp(call->result, "none") != 0 || session_user(call));
}

static bool current_database(struct call *call)
{
	call->result = call->session->database;
	return true;
}

static bool current_schema(struct call *call)
{
	call->result = "public";
	return true;
}

static bool version(struct call *call)
{
	call->result = arena_format(&worker_of(call)->values, "PostgreSQL 18.0 (nudge-server %s)",
	                            nudge_version());
	return true;
}

static bool in_recovery(struct call *call)
{
	call->result = "f";
	return true;
}

/* No lock can be taken, so none is held. */
static bool unlock_all(struct call *call)
{
	(void)call;
	return true;
}

static bool concatenate(struct call *call)
{
	const char *left = call->arguments[0], *right = call->arguments[1];

	call->result =
		left && right ? arena_format(&worker_of(call)->values, "%s%s", left, right) : NULL;
	return true;
}

static bool unnest(struct call *call)
{
	struct array array = {0};
	bool ok = !call->arguments[0] ||
	          array_parse(call->arguments[0], &array, call->set_arena, &worker_of(call)->error);

	*call->set = array.elements;
	return ok;
}

/* A jsonb is kept in its normal form, so its parts are in that form too. */
static bool split_json(struct call *call, bool as_text)
{
	return !call->arguments[0] || json_elements(call->arguments[0], as_text, call->set,
	                                            call->set_arena, &worker_of(call)->error);
}

static bool elements(struct call *call)
{
	return split_json(call, false);
}

static bool elements_text(struct call *call)
{
	return split_json(call, true);
}

static const struct function functions[] = {
	{"pg_notify", TYPE_VOID, .run = notify, .arguments = {TYPE_TEXT, TYPE_TEXT}},
	{"pg_listening_channels", TYPE_TEXT, .source = EACH_CHANNEL},
	{ACTIVITY_VIEW, TYPE_TEXT, .source = EACH_CLIENT},
	{"pg_notification_queue_usage", TYPE_FLOAT8, .run = queue_usage},
	{"pg_get_async_wakeup_stats", TYPE_INT8, .source = WAKEUP_STATS},
	{"pg_reset_async_wakeup_stats", TYPE_VOID, .run = reset_wakeup_counters},
	{"pg_backend_pid", TYPE_INT4, .run = backend_pid},
	{"pg_advisory_unlock_all", TYPE_VOID, .run = unlock_all},
	{"pg_is_in_recovery", TYPE_BOOL, .run = in_recovery},
	{"current_setting", TYPE_TEXT, .run = current_setting, .arguments = {TYPE_TEXT}},
	{"current_setting", TYPE_TEXT, .run = current_setting, .arguments = {TYPE_TEXT, TYPE_BOOL}},
	{"set_config", TYPE_TEXT, .run = set_config,
         .arguments = {TYPE_TEXT, TYPE_TEXT, TYPE_BOOL}},
	{"current_database", TYPE_NAME, .run = current_database},
	{"current_catalog", TYPE_NAME, .run = current_database},
	{"current_schema", TYPE_NAME, .run = current_schema},
	{"current_user", TYPE_NAME, .run = current_user},
	{"current_role", TYPE_NAME, .run = current_user},
	{"user", TYPE_NAME, .run = current_user},
	{"session_user", TYPE_NAME, .run = session_user},
	{"version", TYPE_TEXT, .run = version},
	{"unnest", 0, EACH_ELEMENT, unnest, .arguments = {TYPE_ANY_ARRAY}},
	{"json_array_elements", TYPE_JSON, EACH_ELEMENT, elements, {TYPE_JSON}, "value"},
	{"jsonb_array_elements", TYPE_JSONB, EACH_ELEMENT, elements, {TYPE_JSONB}, "value"},
	{"json_array_elements_text", TYPE_TEXT, EACH_ELEMENT, elements_text, {TYPE_JSON}, "value"},
	{"jsonb_array_elements_text",
         TYPE_TEXT,
         EACH_ELEMENT,
         elements_text,
         {TYPE_JSONB},
         "value"},
	{"||", TYPE_TEXT, .run = concatenate, .arguments = {TYPE_TEXT, TYPE_TEXT}},
};

static const struct function *first_named(const char *name)
{
	for (size_t i = 0; i < COUNT(functions); i++)
		if (strcmp(functions[i].name, name) == 0)
			return &functions[i];
	return NULL;
}

bool is_function(const char *name)
{
	return first_named(name) != NULL;
}

bool returns_set(const char *name)
{
	const struct function *function = first_named(name);

	return function && function->source != ONE_ROW;
}

const struct function *function_find(const char *name, size_t count)
{
	for (const struct function *f = functions; f < functions + COUNT(functions); f++) {
		size_t wanted = 0;

		while (f->arguments[wanted])
			wanted++;
		if (wanted == count && strcmp(f->name, name) == 0)
			return f;
	}
	return NULL;
}
