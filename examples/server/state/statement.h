/* statement.h: a statement as the parser gives it, and as analysis completes it. */
#ifndef SERVER_STATEMENT_H
#define SERVER_STATEMENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/limits.h"

enum statement_kind {
	SQL_EMPTY,
	SQL_NOTIFY,
	SQL_LISTEN,
	SQL_UNLISTEN,
	SQL_SELECT,
	SQL_SHOW,
	SQL_BEGIN,
	SQL_COMMIT,
	SQL_ROLLBACK,
	SQL_SAVEPOINT,
	SQL_RELEASE,
	SQL_ROLLBACK_TO,
	SQL_SET,
	SQL_SET_TRANSACTION,
	SQL_RESET_ALL,
	SQL_DISCARD_ALL,
	SQL_DISCARD_NOTHING, /* plans, sequences or temporary tables, of which there are none */
	SQL_DEALLOCATE,
	SQL_CLOSE,
};

enum expression_kind {
	CONSTANT,
	PARAMETER,
	COLUMN,
	ALL_COLUMNS,
	CALL,
	CAST,
	ARRAY,
	COALESCE,
	CONCAT,
	/* Only analysis makes these. */
	FIELD,      /* of the source's row */
	ROW_NUMBER, /* of that row, from 1 */
};

struct expression {
	enum expression_kind kind;
	uint32_t type;     /* of a constant or a cast; analysis sets the others' */
	const char *text;  /* a constant's value, or the name of a column or function */
	const char *table; /* that qualifies a column, or NULL */
	const char *label; /* as a column of the result, or NULL */
	size_t index;      /* of a parameter, from 1; from analysis, of a column or field, from 0 */
	unsigned depth;    /* of the expressions inside it */
	const struct function *function; /* set by analysis */
	struct expression *arguments;
	struct expression *next;
};

/* What a SELECT makes a row for. */
enum source {
	ONE_ROW,
	NO_ROWS,
	EACH_ELEMENT, /* of the statement's sets, side by side, until the longest ends */
	EACH_CHANNEL,
	EACH_CLIENT,
	WAKEUP_STATS
};

/* What follows FROM: a function, or a subquery. */
struct from {
	struct expression *call;
	bool qualified;                      /* the call has the schema's name before it */
	bool ordinality;                     /* WITH ORDINALITY */
	struct expression *order;            /* ORDER BY, or NULL */
	struct expression *columns;          /* of the subquery; analysis makes the function's */
	const char *alias;                   /* NULL if a subquery has none */
	const char *names[MAX_FROM_COLUMNS]; /* new ones for the first columns, up to a NULL */
};

struct assignment {
	const char *name;
	const char *value; /* NULL for the default */
	bool list;         /* several values, joined by commas */
	struct assignment *next;
};

struct statement {
	enum statement_kind kind;
	const char *tag;  /* for CommandComplete */
	const char *name; /* of a channel, savepoint, setting, statement or portal; NULL for all */
	const char *payload;
	bool chain; /* AND CHAIN */
	bool local; /* SET LOCAL */
	struct assignment *assignments;

	struct expression *columns;
	struct from *from;       /* or NULL */
	size_t parameter_count;  /* the highest that it mentions */
	enum source source;      /* set by analysis */
	struct expression *sets; /* set by analysis: a call for each field of EACH_ELEMENT */
	size_t column_count;     /* set by analysis */
};

static inline bool returns_rows(const struct statement *statement)
{
	return statement->kind == SQL_SELECT || statement->kind == SQL_SHOW;
}

#endif
