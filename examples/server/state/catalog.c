/*
 * catalog.c: the settings that drivers and pools touch. Most mean nothing without tables; they
 * are checked, kept and shown all the same, so that no client has to change.
 */
#include "state/catalog.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/utf8.h"
#include "common/escape.h"
#include "wire/values.h"

static bool invalid(const struct setting *setting, const struct value *value, struct error *error)
{
	return fail(error, INVALID_VALUE, "invalid value for parameter \"%s\": \"%s\"",
	            setting->name, value->given);
}

static bool shown_as(struct value *value, const char *text)
{
	snprintf(value->text, sizeof value->text, "%s", text);
	return true;
}

static bool any_text(const struct setting *setting, struct value *value, struct error *error)
{
	(void)setting, (void)error;
	return shown_as(value, value->given);
}

static bool boolean(const struct setting *setting, struct value *value, struct error *error)
{
	int truth = scan_boolean(value->given, strlen(value->given));

	return truth < 0 ? invalid(setting, value, error) : shown_as(value, truth ? "on" : "off");
}

static bool only_on(const struct setting *setting, struct value *value, struct error *error)
{
	return boolean(setting, value, error) &&
	       (strcmp(value->text, "on") == 0 ||
	        fail(error, NOT_SUPPORTED, "nudge-server cannot turn %s off", setting->name));
}

/* Find the @size bytes of @word among @choices, in any letter case. */
static const char *choose(const char *choices, const char *word, size_t size)
{
	for (; *choices; choices = strchr(choices, ',') + 1)
		if (strcspn(choices, ",") == size && strncasecmp(choices, word, size) == 0)
			return choices;
	return NULL;
}

static bool one_of(const struct setting *setting, struct value *value, struct error *error)
{
	size_t size = strlen(value->given);
	const char *choice = choose(setting->choices, value->given, size);

	if (!choice)
		return choose(setting->choices, "on", 2) ? boolean(setting, value, error)
		                                         : invalid(setting, value, error);
	snprintf(value->text, sizeof value->text, "%.*s", (int)size, choice);
	return true;
}

/* A list of units starts with the largest. A number without a unit is in the one of size 1. */
struct unit {
	const char *name;
	double size;
};

static const struct unit no_units[] = {{"", 1}, {0}};
static const struct unit time_units[] = {{"d", 86400000},
                                         {"h", 3600000},
                                         {"min", 60000},
                                         {"s", 1000},
                                         {"ms", 1},
                                         {"us", 0.001},
                                         {0}};
static const struct unit memory_units[] = {{"TB", 1 << 30}, {"GB", 1 << 20},   {"MB", 1 << 10},
                                           {"kB", 1},       {"B", 1.0 / 1024}, {0}};

static bool scan_quantity(const char *text, const struct unit *unit, double *amount)
{
	char *end, name[8] = "", extra;

	*amount = strtod(text, &end);
	if (end == text || sscanf(end, "%7s %c", name, &extra) == 2)
		return false;
	if (!*name)
		return true;
	while (unit->name && strcmp(unit->name, name) != 0)
		unit++;
	*amount *= unit->size;
	return unit->name != NULL;
}

static bool quantity(const struct setting *setting, const struct unit *unit, struct value *value,
                     struct error *error)
{
	double amount;

	if (!scan_quantity(value->given, unit, &amount))
		return invalid(setting, value, error);
	if (!(amount > setting->least - 0.5 && amount < setting->most + 0.5))
		return fail(error, INVALID_VALUE,
		            "%s is outside the valid range for parameter \"%s\" (%d .. %d)",
		            value->given, setting->name, setting->least, setting->most);

	int whole = (int)(amount + (amount < 0 ? -0.5 : 0.5));

	while (whole % (int)unit->size != 0)
		unit++;
	snprintf(value->text, sizeof value->text, "%d%s", whole / (int)unit->size,
	         whole ? unit->name : "");
	return true;
}

static bool integer(const struct setting *setting, struct value *value, struct error *error)
{
	return quantity(setting, no_units, value, error);
}

static bool timeout(const struct setting *setting, struct value *value, struct error *error)
{
	return quantity(setting, time_units, value, error);
}

static bool memory(const struct setting *setting, struct value *value, struct error *error)
{
	return quantity(setting, memory_units, value, error);
}

int64_t timeout_milliseconds(const char *text)
{
	double amount;

	return scan_quantity(text, time_units, &amount) ? (int64_t)amount : 0;
}

static bool ascii_name(const struct setting *setting, struct value *value, struct error *error)
{
	size_t size = utf8_span(value->given, strnlen(value->given, MAX_SQL_NAME));

	(void)setting, (void)error;
	*escape_ascii(value->text, value->given, size) = '\0';
	return true;
}

/* Letter case and punctuation do not count in an encoding's name: asyncpg even sends quotes. */
static bool encoding(const struct setting *setting, struct value *value, struct error *error)
{
	size_t size = 0;

	for (const char *c = value->given; *c; c++)
		if (isalnum((unsigned char)*c))
			value->text[size++] = *c;
	if (choose("utf8,unicode,", value->text, size))
		return shown_as(value, "UTF8");
	if (choose("sqlascii,", value->text, size))
		return shown_as(value, "SQL_ASCII");
	return fail(error, INVALID_VALUE,
	            "invalid value for parameter \"%s\": \"%s\"; nudge-server speaks only UTF8",
	            setting->name, value->given);
}

static bool time_zone(const struct setting *setting, struct value *value, struct error *error)
{
	size_t size = strlen(value->given);

	if (choose(setting->choices, value->given, size))
		return one_of(setting, value, error);
	return size ? shown_as(value, value->given) : invalid(setting, value, error);
}

/* A style and an order of fields. The one that is not given stays as it was. */
static bool date_style(const struct setting *setting, struct value *value, struct error *error)
{
	const char *style = NULL, *order = NULL;

	for (const char *at = value->given; *(at += strspn(at, ", ")); at += strcspn(at, ", ")) {
		size_t size = strcspn(at, ", ");
		const char *choice = choose("ISO,SQL,Postgres,German,", at, size);
		const char **part = choice ? &style : &order;

		if (choose("MDY,US,NonEuro,NonEuropean,", at, size))
			choice = "MDY";
		else if (choose("DMY,Euro,European,", at, size))
			choice = "DMY";
		else if (choose("YMD,", at, size))
			choice = "YMD";
		if (!choice || (*part && **part != *choice))
			return invalid(setting, value, error);
		*part = choice;
	}
	if (!order)
		order = style && *style == 'G' ? "DMY"
		                               : value->current + strlen(value->current) - 3;
	if (!style)
		style = value->current;
	snprintf(value->text, sizeof value->text, "%.*s, %s", (int)strcspn(style, ","), style,
	         order);
	return true;
}

#define LEVELS "serializable,repeatable read,read committed,read uncommitted,"

const struct setting catalog[] = {
	{"application_name", "", ascii_name, .flags = REPORTED},
	{"bytea_output", "hex", one_of, .choices = "escape,hex,"},
	{"check_function_bodies", "on", .normalise = boolean},
	{"client_connection_check_interval", "0", timeout, .most = INT_MAX},
	{"client_encoding", "UTF8", encoding, .flags = REPORTED},
	{"client_min_messages", "notice", one_of,
         .choices = "debug5,debug4,debug3,debug2,debug1,debug,log,info,notice,warning,error,"},
	{"DateStyle", "ISO, MDY", date_style, .flags = REPORTED | TAKES_LIST},
	{"default_transaction_deferrable", "off", .normalise = boolean},
	{"default_transaction_isolation", "read committed", one_of, .choices = LEVELS},
	{"default_transaction_read_only", "off", boolean, .flags = REPORTED},
	{"enable_bitmapscan", "on", .normalise = boolean},
	{"enable_hashjoin", "on", .normalise = boolean},
	{"enable_indexscan", "on", .normalise = boolean},
	{"enable_nestloop", "on", .normalise = boolean},
	{"enable_seqscan", "on", .normalise = boolean},
	{"escape_string_warning", "on", .normalise = boolean},
	{"extra_float_digits", "1", integer, .least = -15, .most = 3},
	{"geqo", "on", .normalise = boolean},
	{"idle_in_transaction_session_timeout", "0", timeout, .most = INT_MAX},
	{"idle_session_timeout", "0", timeout, .most = INT_MAX},
	{"in_hot_standby", "off", .flags = REPORTED},
	{"integer_datetimes", "on", .flags = REPORTED},
	{"IntervalStyle", "postgres", one_of, REPORTED,
         .choices = "postgres,postgres_verbose,sql_standard,iso_8601,"},
	{"is_superuser", "on", .flags = REPORTED},
	{"jit", "on", .normalise = boolean},
	{"lc_messages", "C", .normalise = any_text},
	{"lc_monetary", "C", .normalise = any_text},
	{"lc_numeric", "C", .normalise = any_text},
	{"lc_time", "C", .normalise = any_text},
	{"lock_timeout", "0", timeout, .most = INT_MAX},
	{"log_min_duration_statement", "-1", timeout, .least = -1, .most = INT_MAX},
	{"log_statement", "none", one_of, .choices = "none,ddl,mod,all,"},
	{"max_connections", .initial = ""},
	{"max_identifier_length", .initial = "63"},
	{"nudge.worker_pid", .initial = ""},
	{"plan_cache_mode", "auto", one_of,
         .choices = "auto,force_generic_plan,force_custom_plan,"},
	{"role", "none", any_text, .flags = KEPT_BY_RESET},
	{"row_security", "on", .normalise = boolean},
	{"search_path", "\"$user\", public", any_text, .flags = REPORTED | TAKES_LIST},
	{"server_encoding", "UTF8", .flags = REPORTED},
	{"server_version", "18.0 (nudge-server)", .flags = REPORTED},
	{"server_version_num", .initial = "180000"},
	{"session_authorization", "", any_text, .flags = REPORTED | KEPT_BY_RESET},
	{"session_replication_role", "origin", one_of, .choices = "origin,replica,local,"},
	{"shared_buffers", .initial = "0"},
	{"standard_conforming_strings", "on", only_on, .flags = REPORTED},
	{"statement_timeout", "0", timeout, .most = INT_MAX},
	{"superuser_reserved_connections", .initial = "0"},
	{"synchronous_commit", "on", one_of, .choices = "local,remote_write,remote_apply,on,off,"},
	{"tcp_keepalives_count", "0", integer, .most = INT_MAX},
	{"tcp_keepalives_idle", "0", .normalise = any_text},
	{"tcp_keepalives_interval", "0", .normalise = any_text},
	{"tcp_user_timeout", "0", timeout, .most = INT_MAX},
	{"TimeZone", "UTC", time_zone, REPORTED, .choices = "UTC,GMT,Etc/UTC,Etc/GMT,"},
	{"transaction_deferrable", NULL, boolean, .flags = PER_TRANSACTION | KEPT_BY_RESET},
	{"transaction_isolation", NULL, one_of, PER_TRANSACTION | KEPT_BY_RESET, .choices = LEVELS},
	{"transaction_read_only", NULL, boolean, .flags = PER_TRANSACTION | KEPT_BY_RESET},
	{"transaction_timeout", "0", timeout, .most = INT_MAX},
	{"work_mem", "4MB", memory, .least = 64, .most = INT_MAX},
	{"xmloption", "content", one_of, .choices = "content,document,"},
	{0},
};

const struct setting custom_setting = {"", "", .normalise = any_text};

const struct setting *catalog_find(const char *name)
{
	for (const struct setting *setting = catalog; setting->name; setting++)
		if (strcasecmp(setting->name, name) == 0)
			return setting;
	return NULL;
}
