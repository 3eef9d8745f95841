/* activity_view.h: pg_stat_activity, which has a row for each client of any worker. */
#ifndef SERVER_ACTIVITY_VIEW_H
#define SERVER_ACTIVITY_VIEW_H

#include "execute/session.h"

#define ACTIVITY_VIEW "pg_stat_activity"

enum {
	ACTIVITY_COLUMNS = 12
};

extern const struct activity_column {
	const char *name;
	uint32_t type;
} activity_columns[ACTIVITY_COLUMNS];

/* Give @portal the rows that the session may see, with the client that is owed most first. */
bool activity_view_open(struct session *session, struct portal *portal);
/* The fields of the portal's next row. */
void activity_view_read(struct session *session, const struct portal *portal,
                        const char *fields[ACTIVITY_COLUMNS]);

#endif
