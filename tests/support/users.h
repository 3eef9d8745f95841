/* users.h: giving up root's privileges. Each call skips the test where it is not possible. */
#ifndef SUPPORT_USERS_H
#define SUPPORT_USERS_H

#include <sys/types.h>

#define NOBODY 60001 /* a user and a group that own nothing */

void need_root(void);

/* Take @user as both user and group, with @group as the one further group. */
void become_user(uid_t user, gid_t group);
void become_nobody(void);

/* Make a new, empty directory the root. */
void enter_jail(void);
void enter_jail_as_nobody(void);

#endif
