/* channel_name.h: the conventions for channel names on which the programs must agree. */
#ifndef COMMON_CHANNEL_NAME_H
#define COMMON_CHANNEL_NAME_H

#include <stdbool.h>

enum {
	MAX_SQL_NAME = 63, /* bytes in the name of a database or a channel, as in PostgreSQL */
	MAX_DATABASE_PREFIX = 3 * MAX_SQL_NAME + 1,
};

/* On a command line, a name that ends in / . or : stands for every channel that starts so. */
bool is_channel_prefix(const char *name);

/*
 * SQL channel C of database D is the bus channel D/C. Write the "D/" for @database, of which only
 * MAX_SQL_NAME bytes count. Its % and / become %25 and %2F, so the first / is always the separator.
 */
void database_prefix(char prefix[MAX_DATABASE_PREFIX + 1], const char *database);
/* The C in such a bus channel. */
const char *sql_channel_of(const char *bus_channel);

#endif
