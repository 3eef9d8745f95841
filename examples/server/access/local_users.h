/* local_users.h: the ids that --allow-user and --allow-group stand for. */
#ifndef SERVER_LOCAL_USERS_H
#define SERVER_LOCAL_USERS_H

#include "base/config.h"
#include "common/buffer.h"

/*
 * Append to @uids each allowed user and each member of an allowed group, and to @gids each of those
 * groups. Returns false having logged why.
 */
bool find_local_users(const struct config *config, struct buffer *uids, struct buffer *gids);

#endif
