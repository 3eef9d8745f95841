/* store.h: one session's prepared statements and portals. */
#ifndef SERVER_STORE_H
#define SERVER_STORE_H

#include "base/arena.h"
#include "base/list.h"
#include "base/table.h"
#include "state/statement.h"
#include "wire/error.h"

struct parameters {
	uint32_t *types; /* 0 while unknown */
	size_t count;
};

/* A prepared statement. Like a portal, it is allocated from the arena that it contains. */
struct prepared {
	struct entry entry;
	struct arena arena;
	size_t references; /* its name, and each of its portals */
	struct statement statement;
	struct parameters parameters;
};

/* A statement that is ready to run, and how far it has got. */
struct portal {
	struct entry entry;
	struct arena arena;
	struct prepared *prepared;
	const struct statement *statement;
	const char **values;
	const char *formats; /* of the result, as on the wire: none, one for all, or one for each */
	size_t format_count;
	size_t size; /* as counted in the store */
	uint64_t serial;
	size_t rows;                 /* sent so far */
	const struct entry *channel; /* in the latest row of pg_listening_channels() */
	struct list *sets; /* the elements of each of the statement's, once it has started */
	size_t longest_set;
	const struct activity_row *activity; /* of pg_stat_activity, once it has started */
	size_t activity_count;
	size_t work; /* bytes of values so far, for check_work() */
	bool done;
};

struct store {
	struct table statements, portals;
	size_t bytes;    /* that both take */
	uint64_t serial; /* of the next portal, which a savepoint uses as its mark */
};

void store_init(struct store *store);
void store_free(struct store *store);

struct prepared *prepared_create(void);
void prepared_destroy(struct prepared *prepared);
/* On success the store owns @prepared. After a failure the caller must destroy it. */
bool store_add_statement(struct store *store, const char *name, struct prepared *prepared,
                         struct error *error);
struct prepared *store_find_statement(const struct store *store, const char *name,
                                      struct error *error);
void store_drop_statement(struct store *store, const char *name);
/* Drop every statement but the unnamed one. */
void store_drop_statements(struct store *store);

/* Make a portal with room for @size bytes of values, replacing the unnamed one. */
struct portal *store_add_portal(struct store *store, const char *name, struct prepared *prepared,
                                size_t size, struct error *error);
/* Count what @portal has grown by. Fails if it has a name, and there is no room for that. */
bool store_recount_portal(struct store *store, struct portal *portal, struct error *error);
struct portal *store_find_portal(const struct store *store, const char *name, struct error *error);
void store_drop_portal(struct store *store, const char *name);
/* Drop the portals made since the store's serial was @serial, except @spared unless NULL. */
void store_drop_portals(struct store *store, uint64_t serial, const struct portal *spared);

#endif
