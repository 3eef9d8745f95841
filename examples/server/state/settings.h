/* settings.h: one session's settings, whose changes a transaction can undo. */
#ifndef SERVER_SETTINGS_H
#define SERVER_SETTINGS_H

#include "base/table.h"
#include "common/buffer.h"
#include "wire/error.h"

struct settings {
	struct table variables; /* only those that were ever set */
	struct change *changes; /* by this transaction, newest first */
	size_t change_bytes;    /* that the changes take, which a savepoint uses as its mark */
	bool unreported;        /* a value may have changed since the client was last told */
};

enum lifetime {
	FOR_TRANSACTION,
	FOR_SESSION,
	FROM_STARTUP, /* also what RESET goes back to */
};

/* Every setting starts with its initial value. */
void settings_init(struct settings *settings);
void settings_free(struct settings *settings);

/* Returns NULL if there is no such setting. */
const char *settings_get(const struct settings *settings, const char *name, struct error *error);
/* A NULL @value resets it. */
bool settings_set(struct settings *settings, const char *name, const char *value,
                  enum lifetime lifetime, struct error *error);
/* Give a built-in setting its value for this connection, even if clients cannot change it. */
void settings_preset(struct settings *settings, const char *name, const char *value);
void settings_reset_all(struct settings *settings);

void settings_commit(struct settings *settings);
/* Undo the changes since `change_bytes` was @mark. */
void settings_rewind(struct settings *settings, size_t mark);

/* Write a ParameterStatus for every reported setting, or for those that have changed since. */
void settings_report_all(struct settings *settings, struct buffer *out);
void settings_report_changes(struct settings *settings, struct buffer *out);

#endif
