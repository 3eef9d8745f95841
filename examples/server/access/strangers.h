/*
 * strangers.h: the clients that are not trusted and have not logged in, by where they come from.
 * When one has to go, it is from the origin that has the most, so a flood displaces only itself.
 * A worker keeps those that it serves. With a worker to each connection, the supervisor keeps all.
 */
#ifndef SERVER_STRANGERS_H
#define SERVER_STRANGERS_H

#include "access/peer.h"
#include "base/table.h"

/* Part of whatever stands for a client. All zeros is one that is no stranger. */
struct stranger {
	struct origin *origin;
	struct cds_list_head link;
};

struct strangers {
	struct table origins;
	unsigned count;
};

void strangers_init(struct strangers *strangers);
void strangers_add(struct strangers *strangers, struct stranger *stranger, const struct peer *peer);
/* Does nothing to one that is no stranger. */
void strangers_remove(struct strangers *strangers, struct stranger *stranger);
/* The oldest from the origin that has the most, or NULL if there are none. */
struct stranger *strangers_first_to_go(const struct strangers *strangers);
/* How many have the same origin as @stranger, counting itself. */
unsigned strangers_alike(const struct stranger *stranger);

#endif
