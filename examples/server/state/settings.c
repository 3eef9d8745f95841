/*
 * settings.c: keeps a session's values of the settings. Each change saves what it replaced, and a
 * rollback puts that back.
 */
#include "state/settings.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/alloc.h"
#include "state/catalog.h"
#include "wire/reply.h"

enum {
	LONGEST_NAME = 255
};

/* A setting as one session has it. Each text is NULL while it is the initial value. */
struct variable {
	struct entry entry;
	const struct setting *setting;
	char *value;
	char *lasting;  /* the value after a commit, which SET LOCAL leaves alone */
	char *startup;  /* what RESET goes back to */
	char *reported; /* what the client was last told */
	char name[];
};

/* What a variable held before a change, and `change_bytes` at that time. */
struct change {
	struct change *older;
	struct variable *variable;
	char *value, *lasting;
	size_t mark;
};

void settings_init(struct settings *settings)
{
	*settings = (struct settings){0};
	table_init(&settings->variables);
}

static void replace(char **text, const char *with)
{
	char *copy = duplicate(with);

	free(*text);
	*text = copy;
}

/* A setting and its key in the table. */
struct identity {
	const struct setting *setting;
	char key[LONGEST_NAME + 1];
};

static bool unknown(const char *name, struct error *error)
{
	return fail(error, UNKNOWN_OBJECT, "unrecognized configuration parameter \"%s\"", name);
}

static bool identify(const char *name, struct identity *identity, struct error *error)
{
	size_t size = strlen(name);

	identity->setting = catalog_find(name);
	if (size > LONGEST_NAME || !(identity->setting || strchr(name, '.')))
		return unknown(name, error);
	if (!identity->setting)
		identity->setting = &custom_setting;
	for (size_t i = 0; i <= size; i++)
		identity->key[i] = (char)tolower((unsigned char)name[i]);
	return true;
}

static struct variable *obtain(struct settings *settings, const struct identity *identity)
{
	struct variable *variable = table_find(&settings->variables, identity->key);
	size_t size = strlen(identity->key) + 1;

	if (!variable) {
		variable = allocate(sizeof *variable + size);
		variable->setting = identity->setting;
		table_add(&settings->variables, &variable->entry,
		          memcpy(variable->name, identity->key, size));
	}
	return variable;
}

const char *settings_get(const struct settings *settings, const char *name, struct error *error)
{
	struct identity identity;

	if (!identify(name, &identity, error))
		return NULL;

	const struct variable *variable = table_find(&settings->variables, identity.key);

	if (variable && variable->value)
		return variable->value;
	if (!variable && identity.setting == &custom_setting) {
		unknown(name, error);
		return NULL;
	}
	if (identity.setting->flags & PER_TRANSACTION) {
		snprintf(identity.key, sizeof identity.key, "default_%s", identity.setting->name);
		return settings_get(settings, identity.key, error);
	}
	return identity.setting->initial;
}

static size_t size_of(const char *text)
{
	return text ? strlen(text) : 0;
}

static void change(struct settings *settings, struct variable *variable, const char *value,
                   bool lasting)
{
	struct change *saved = allocate(sizeof *saved);

	*saved = (struct change){settings->changes, variable, variable->value, variable->lasting,
	                         settings->change_bytes};
	settings->changes = saved;
	settings->change_bytes += sizeof *saved + size_of(saved->value) + size_of(saved->lasting);
	settings->unreported = true;
	variable->value = duplicate(value);
	variable->lasting = duplicate(lasting ? value : saved->lasting);
}

/* A new default_X is only for later transactions, so this one first gets X's value as its own. */
static void pin_if_default(struct settings *settings, const char *key, struct error *error)
{
	static const char prefix[] = "default_";

	if (strncmp(key, prefix, sizeof prefix - 1) == 0) {
		const char *name = key + sizeof prefix - 1;
		struct identity identity;

		if (identify(name, &identity, error) && identity.setting->flags & PER_TRANSACTION)
			change(settings, obtain(settings, &identity),
			       settings_get(settings, name, error), false);
	}
}

static bool may_change(const struct settings *settings, const struct identity *identity,
                       const char *value, struct error *error)
{
	const char *name = identity->key;

	if (!identity->setting->normalise)
		return fail(error, CANNOT_CHANGE, "parameter \"%s\" cannot be changed", name);
	if (!value && identity->setting->flags & PER_TRANSACTION)
		return fail(error, NOT_SUPPORTED, "parameter \"%s\" cannot be reset", name);
	if (size_of(value) > MAX_SETTING)
		return fail(error, LIMIT_EXCEEDED,
		            "the value for \"%s\" exceeds the limit of %d bytes", name,
		            MAX_SETTING);
	if (settings->change_bytes > MAX_TRANSACTION)
		return fail(error, LIMIT_EXCEEDED, "too many settings changed in one transaction");
	if (settings->variables.count >= MAX_SETTINGS && !table_find(&settings->variables, name))
		return fail(error, LIMIT_EXCEEDED, "too many settings: the limit is %d",
		            MAX_SETTINGS);
	return true;
}

bool settings_set(struct settings *settings, const char *name, const char *given,
                  enum lifetime lifetime, struct error *error)
{
	struct identity identity;
	struct value value = {.given = given};

	if (!identify(name, &identity, error) || !may_change(settings, &identity, given, error))
		return false;

	const struct setting *setting = identity.setting;

	value.current = settings_get(settings, name, error);
	if (given && !setting->normalise(setting, &value, error))
		return false;

	struct variable *variable = obtain(settings, &identity);

	pin_if_default(settings, identity.key, error);
	change(settings, variable, given ? value.text : variable->startup,
	       lifetime != FOR_TRANSACTION && !(setting->flags & PER_TRANSACTION));
	if (lifetime == FROM_STARTUP)
		replace(&variable->startup, variable->lasting);
	return true;
}

void settings_preset(struct settings *settings, const char *name, const char *value)
{
	struct identity identity = {.setting = catalog_find(name)};

	snprintf(identity.key, sizeof identity.key, "%s", name);

	struct variable *variable = obtain(settings, &identity);

	replace(&variable->value, value);
	replace(&variable->lasting, value);
	replace(&variable->startup, value);
}

static bool same(const char *one, const char *other)
{
	return one && other ? strcmp(one, other) == 0 : one == other;
}

void settings_reset_all(struct settings *settings)
{
	struct error unused;

	for (struct variable *v = table_first(&settings->variables); v;
	     v = table_next(&settings->variables, &v->entry)) {
		if (v->setting->flags & KEPT_BY_RESET ||
		    (same(v->value, v->startup) && same(v->lasting, v->startup)))
			continue;
		pin_if_default(settings, v->name, &unused);
		change(settings, v, v->startup, true);
	}
}

static void forget_newest(struct settings *settings)
{
	struct change *newest = settings->changes;

	settings->changes = newest->older;
	settings->change_bytes = newest->mark;
	settings->unreported = true;
	free(newest);
}

void settings_commit(struct settings *settings)
{
	for (struct change *saved; (saved = settings->changes); forget_newest(settings)) {
		replace(&saved->variable->value, saved->variable->lasting);
		free(saved->value);
		free(saved->lasting);
	}
}

void settings_rewind(struct settings *settings, size_t mark)
{
	for (; settings->change_bytes > mark; forget_newest(settings)) {
		struct change *saved = settings->changes;

		free(saved->variable->value);
		free(saved->variable->lasting);
		saved->variable->value = saved->value;
		saved->variable->lasting = saved->lasting;
	}
}

static void report(struct buffer *out, const char *name, const char *value)
{
	size_t mark = reply_begin(out, PARAMETER_STATUS);

	put_string(out, name);
	put_string(out, value);
	reply_end(out, mark);
}

void settings_report_all(struct settings *settings, struct buffer *out)
{
	struct error unused;

	for (const struct setting *setting = catalog; setting->name; setting++)
		if (setting->flags & REPORTED)
			report(out, setting->name, settings_get(settings, setting->name, &unused));
	for (struct variable *v = table_first(&settings->variables); v;
	     v = table_next(&settings->variables, &v->entry))
		replace(&v->reported, v->value);
	settings->unreported = false;
}

void settings_report_changes(struct settings *settings, struct buffer *out)
{
	if (!settings->unreported)
		return;
	for (struct variable *v = table_first(&settings->variables); v;
	     v = table_next(&settings->variables, &v->entry)) {
		const char *value = v->value ? v->value : v->setting->initial;

		if (v->setting->flags & REPORTED &&
		    !same(value, v->reported ? v->reported : v->setting->initial)) {
			report(out, v->setting->name, value);
			replace(&v->reported, value);
		}
	}
	settings->unreported = false;
}

void settings_free(struct settings *settings)
{
	settings_rewind(settings, 0);
	for (struct variable *v; (v = table_first(&settings->variables));) {
		table_remove(&settings->variables, &v->entry);
		free(v->value);
		free(v->lasting);
		free(v->startup);
		free(v->reported);
		free(v);
	}
}
