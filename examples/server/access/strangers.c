/* strangers.c: a list of strangers for each origin, which exists only while it has any. */
#include "access/strangers.h"

#include <stdlib.h>
#include <string.h>

#include "common/alloc.h"

struct origin {
	struct entry entry;
	char name[ORIGIN_SIZE];
	struct cds_list_head strangers; /* oldest first */
	unsigned count;
};

void strangers_init(struct strangers *strangers)
{
	table_init(&strangers->origins);
	strangers->count = 0;
}

void strangers_add(struct strangers *strangers, struct stranger *stranger, const struct peer *peer)
{
	char name[ORIGIN_SIZE] = "";

	peer_origin(peer, name);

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
