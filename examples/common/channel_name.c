/* channel_name.c: prefixes, and the bus channel of an SQL channel. docs/server.md has examples. */
#include "common/channel_name.h"

#include <string.h>

bool is_channel_prefix(const char *name)
{
	return *name && strchr("/.:", name[strlen(name) - 1]);
}

void database_prefix(char prefix[MAX_DATABASE_PREFIX + 1], const char *database)
{
	for (size_t i = 0; i < MAX_SQL_NAME && database[i]; i++) {
		if (database[i] == '%')
			prefix = stpcpy(prefix, "%25");
		else if (database[i] == '/')
			prefix = stpcpy(prefix, "%2F");
		else
			*prefix++ = database[i];
	}
	stpcpy(prefix, "/");
}

const char *sql_channel_of(const char *bus_channel)
{
	return strchr(bus_channel, '/') + 1;
}
