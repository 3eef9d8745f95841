/* catalog.h: the settings that exist, and the values that each takes. */
#ifndef SERVER_CATALOG_H
#define SERVER_CATALOG_H

#include "base/config.h"
#include "wire/error.h"

#define REPORTED 0x1u        /* the client is told of each change */
#define KEPT_BY_RESET 0x2u   /* RESET ALL leaves it */
#define TAKES_LIST 0x4u      /* SET may give it several values */
#define PER_TRANSACTION 0x8u /* each transaction starts from "default_" and the same name */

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
	int least, most;
};

/* Ends with a NULL name. */
extern const struct setting catalog[];

/* In any letter case. Returns NULL for a name that is not built in. */
const struct setting *catalog_find(const char *name);

/* What a setting is like that a client made up, by giving it a name with a dot. */
extern const struct setting custom_setting;

/* The milliseconds in a timeout as SHOW prints it. */
int64_t timeout_milliseconds(const char *text);

#endif
