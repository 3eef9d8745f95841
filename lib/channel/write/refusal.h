/* refusal.h: why a publish was refused. */
#ifndef NUDGE_CHANNEL_WRITE_REFUSAL_H
#define NUDGE_CHANNEL_WRITE_REFUSAL_H

#include <stdbool.h>

#include "nudge.h"

struct refusal {
	nudge_id held_by;  /* a member that was in the way, or 0 */
	bool pool_ran_out; /* blocks ran out; if false, that member is at backlog_limit */
};

#endif
