/* catalog.h: the settings that exist, and the values that each takes. */
#ifndef SERVER_CATALOG_H
#define SERVER_CATALOG_H

#include <stdint.h>

#include "base/limits.h"
#include "wire/error.h"

#define REPORTED 0x1u        /* the client is told of each change */
#define KEPT_BY_RESET 0x2u   /* RESET ALL leaves it */
#define TAKES_LIST 0x4u      /* SET may give it several values */
#define PER_TRANSACTION 0x8u /* each transaction starts from "default_" and the same name */

/* A value on its way into a setting, and the one that it replaces. */
struct value {
	const char *given, *current;
	char text[MAX_SETTING + 1]; /* as SHOW prints it */
};

struct setting {
	const char *name;
	const char *initial;
	/* Fill in value->text. NULL if the setting cannot be changed. */
	bool (*normalise)(const struct setting *setting, struct value *value, struct error *error);
	unsigned flags;
	const char *choices; /* each followed by a comma */
	int least, most;     /* for a number */
};

/* Ends with a NULL name. */
extern const struct setting catalog[];

/* In any letter case. Returns NULL for a name that is not built in. */
const struct setting *catalog_find(const char *name);

/* Describes every setting that a client has made up, by giving it a name with a dot. */
extern const struct setting custom_setting;

/* The milliseconds in a timeout as SHOW prints it. */
int64_t timeout_milliseconds(const char *text);

#endif
