/* strangers.c: an origin is a local user, an IPv4 address, or an IPv6 host's /64. */
#include "access/strangers.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/alloc.h"

struct origin {
	struct entry entry;
	char name[INET6_ADDRSTRLEN];
	struct cds_list_head strangers; /* oldest first */
	unsigned count;
};

static void name_origin(const struct peer *peer, char name[INET6_ADDRSTRLEN])
{
	struct in6_addr address;

	if (!peer->unknown) {
		snprintf(name, INET6_ADDRSTRLEN, "%lu", (unsigned long)peer->uid);
	} else if (peer->route != BY_NETWORK) {
		*name = '\0';
	} else if (inet_pton(AF_INET6, peer->host, &address) == 1) {
		memset(address.s6_addr + 8, 0, 8);
		inet_ntop(AF_INET6, &address, name, INET6_ADDRSTRLEN);
	} else {
		memcpy(name, peer->host, INET6_ADDRSTRLEN);
	}
}

void strangers_init(struct strangers *strangers)
{
	table_init(&strangers->origins);
	strangers->count = 0;
}

void strangers_add(struct strangers *strangers, struct stranger *stranger, const struct peer *peer)
{
	char name[INET6_ADDRSTRLEN] = "";

	name_origin(peer, name);

	struct origin *origin = table_find(&strangers->origins, name);

	if (!origin) {
		origin = allocate(sizeof *origin);
		memcpy(origin->name, name, sizeof name);
		CDS_INIT_LIST_HEAD(&origin->strangers);
		table_add(&strangers->origins, &origin->entry, origin->name);
	}
	stranger->origin = origin;
	cds_list_add_tail(&stranger->link, &origin->strangers);
	origin->count++;
	strangers->count++;
}

void strangers_remove(struct strangers *strangers, struct stranger *stranger)
{
	struct origin *origin = stranger->origin;

	if (!origin)
		return;
	cds_list_del(&stranger->link);
	stranger->origin = NULL;
	strangers->count--;
	if (--origin->count == 0) {
		table_remove(&strangers->origins, &origin->entry);
		free(origin);
	}
}

struct stranger *strangers_first_to_go(const struct strangers *strangers)
{
	const struct table *origins = &strangers->origins;
	struct origin *most = table_first(origins);

	for (struct origin *origin = most; origin; origin = table_next(origins, &origin->entry))
		if (origin->count > most->count)
			most = origin;
	return most ? cds_list_entry(most->strangers.next, struct stranger, link) : NULL;
}

unsigned strangers_alike(const struct stranger *stranger)
{
	return stranger->origin->count;
}
