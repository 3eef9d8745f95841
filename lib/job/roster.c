/* roster.c: probing a member seldom more than once in a tick. */
#include "job/roster.h"

#include <string.h>

#include "os/clock.h"
#include "reap/reap.h"

uint64_t nu_roster_tick(struct roster *roster)
{
	uint64_t tick = clock_tick();

	if (unlikely(tick != roster->tick)) {
		memset(roster->alive, 0, sizeof roster->alive);
		roster->tick = tick;
	}
	return tick;
}

bool nu_roster_is_gone(struct roster *roster, nudge_id id)
{
	nudge_id *known = &roster->alive[id_index(id) % ROSTER_SIZE];

	if (!slot_find(roster->seat->bus, id))
		return true;
	if (*known == id || id == roster->seat->id)
		return false;
	if (nu_reap_if_dead(roster->seat, id) > 0)
		return true;
	*known = id;
	return false;
}
