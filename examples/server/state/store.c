/*
 * store.c: keeps statements and portals by name, within limits. A portal keeps its statement alive.
 */
#include "state/store.h"

#include <string.h>

#include "base/limits.h"

void store_init(struct store *store)
{
	*store = (struct store){0};
	table_init(&store->statements);
	table_init(&store->portals);
}

/* The part of a name that counts: as in PostgreSQL, its first MAX_SQL_NAME bytes. */
struct key {
	char text[MAX_SQL_NAME + 1];
};

static struct key key_of(const char *name)
{
	struct key key = {""};

	memcpy(key.text, name, strnlen(name, MAX_SQL_NAME));
	return key;
}

static void *find(const struct table *table, const char *name)
{
	return table->count ? table_find(table, key_of(name).text) : NULL;
}

static void add(struct table *table, struct entry *entry, struct arena *arena, const char *name)
{
	table_add(table, entry, arena_copy(arena, name, strnlen(name, MAX_SQL_NAME)));
}

/* The arena is copied first, since it is itself among what it frees. */
static void destroy(struct arena arena)
{
	arena_free(&arena);
}

static bool has_room(const struct store *store, size_t size, struct error *error)
{
	return store->bytes + size <= MAX_PREPARED ||
	       fail(error, LIMIT_EXCEEDED,
	            "prepared statements and portals exceed the limit of %d MiB",
	            MAX_PREPARED / MIB);
}

struct prepared *prepared_create(void)
{
	struct arena arena = {0};
	struct prepared *prepared = arena_allocate(&arena, sizeof *prepared);

	prepared->arena = arena;
	return prepared;
}

void prepared_destroy(struct prepared *prepared)
{
	destroy(prepared->arena);
}

bool store_add_statement(struct store *store, const char *name, struct prepared *prepared,
                         struct error *error)
{
	if (find(&store->statements, name))
		return fail(error, DUPLICATE_STATEMENT, "prepared statement \"%s\" already exists",
		            name);
	if (*name && store->statements.count >= MAX_STATEMENTS)
		return fail(error, LIMIT_EXCEEDED, "too many prepared statements: the limit is %d",
		            MAX_STATEMENTS);
	if (*name && !has_room(store, prepared->arena.size, error))
		return false;
	add(&store->statements, &prepared->entry, &prepared->arena, name);
	prepared->references = 1;
	store->bytes += prepared->arena.size;
	return true;
}

struct prepared *store_find_statement(const struct store *store, const char *name,
                                      struct error *error)
{
	struct prepared *prepared = find(&store->statements, name);

	if (!prepared)
		error_set(error, UNKNOWN_STATEMENT, "prepared statement \"%s\" does not exist",
		          name);
	return prepared;
}

static void unref_statement(struct store *store, struct prepared *prepared)
{
	if (--prepared->references == 0) {
		store->bytes -= prepared->arena.size;
		prepared_destroy(prepared);
	}
}

void store_drop_statement(struct store *store, const char *name)
{
	struct prepared *prepared = find(&store->statements, name);

	if (prepared) {
		table_remove(&store->statements, &prepared->entry);
		unref_statement(store, prepared);
	}
}

void store_drop_statements(struct store *store)
{
	for (struct entry *entry = table_first(&store->statements), *next; entry; entry = next) {
		next = table_next(&store->statements, entry);
		if (*entry->key)
			store_drop_statement(store, entry->key);
	}
}

struct portal *store_add_portal(struct store *store, const char *name, struct prepared *prepared,
                                size_t size, struct error *error)
{
	struct arena arena = {0};

	if (!*name)
		store_drop_portal(store, name);
	if (find(&store->portals, name)) {
		error_set(error, DUPLICATE_PORTAL, "cursor \"%s\" already exists", name);
		return NULL;
	}
	if (*name && store->portals.count >= MAX_PORTALS) {
		error_set(error, LIMIT_EXCEEDED, "too many portals: the limit is %d", MAX_PORTALS);
		return NULL;
	}
	if (*name && !has_room(store, size, error))
		return NULL;

	struct portal *portal = arena_allocate(&arena, sizeof *portal);

	*portal = (struct portal){.arena = arena,
	                          .prepared = prepared,
	                          .statement = &prepared->statement,
	                          .size = size,
	                          .serial = store->serial++};
	add(&store->portals, &portal->entry, &portal->arena, name);
	prepared->references++;
	store->bytes += size;
	return portal;
}

bool store_recount_portal(struct store *store, struct portal *portal, struct error *error)
{
	if (!portal->prepared || portal->arena.size <= portal->size)
		return true;

	size_t growth = portal->arena.size - portal->size;

	portal->size += growth;
	store->bytes += growth;
	return !*portal->entry.key || has_room(store, 0, error);
}

struct portal *store_find_portal(const struct store *store, const char *name, struct error *error)
{
	struct portal *portal = find(&store->portals, name);

	if (!portal)
		error_set(error, UNKNOWN_PORTAL, "portal \"%s\" does not exist", name);
	return portal;
}

static void drop_portal(struct store *store, struct portal *portal)
{
	table_remove(&store->portals, &portal->entry);
	store->bytes -= portal->size;
	unref_statement(store, portal->prepared);
	destroy(portal->arena);
}

void store_drop_portal(struct store *store, const char *name)
{
	struct portal *portal = find(&store->portals, name);

	if (portal)
		drop_portal(store, portal);
}

void store_drop_portals(struct store *store, uint64_t serial, const struct portal *spared)
{
	struct portal *portal = table_last(&store->portals), *older;

	for (; portal && portal->serial >= serial; portal = older) {
		older = table_previous(&store->portals, &portal->entry);
		if (portal != spared)
			drop_portal(store, portal);
	}
}

void store_free(struct store *store)
{
	store_drop_portals(store, 0, NULL);
	store_drop_statements(store);
	store_drop_statement(store, "");
}
