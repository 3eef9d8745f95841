/* rows.h: the result of a SELECT or SHOW. */
#ifndef SERVER_ROWS_H
#define SERVER_ROWS_H

#include "execute/session.h"

/* RowDescription, or NoData for a statement without a result. */
void describe_rows(struct buffer *out, const struct portal *portal);

/* Send up to @limit more rows, or all if that is 0. Then set the tag, or send PortalSuspended. */
bool send_rows(struct session *session, struct portal *portal, size_t limit);

#endif
