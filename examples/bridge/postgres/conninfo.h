/* conninfo.h: checks a PostgreSQL connection string before libpq can quote it in an error. */
#ifndef BRIDGE_CONNINFO_H
#define BRIDGE_CONNINFO_H

#include <stdint.h>

/* Dies if @conninfo is malformed. Returns a hash of the database that it names and of @salt. */
uint64_t conninfo_check(const char *conninfo, const char *salt);

#endif
