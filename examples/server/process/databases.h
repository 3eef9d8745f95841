/*
 * databases.h: the databases that clients have used, in shared memory. A gap needs a prefix, so
 * this is how the supervisor knows where to publish one for all that its workers may have sent.
 */
#ifndef SERVER_DATABASES_H
#define SERVER_DATABASES_H

#include <stdatomic.h>
#include <stdbool.h>

#include "base/limits.h"

struct databases {
	atomic_uint count; /* of entries that were claimed, which may pass MAX_DATABASES */
	struct database {
		atomic_bool written;
		char prefix[MAX_DATABASE_PREFIX + 1]; /* of its channels on the bus */
	} entries[MAX_DATABASES];
};

/* A worker calls this at each login. Past MAX_DATABASES, it only leaves `count` above that. */
void databases_add(struct databases *databases, const char *prefix);
/* The prefix in one entry, or NULL if that is not in use. */
const char *databases_at(const struct databases *databases, unsigned index);

#endif
