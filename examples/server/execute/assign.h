/* assign.h: changing a setting from SQL, which depends on how far the transaction has got. */
#ifndef SERVER_ASSIGN_H
#define SERVER_ASSIGN_H

#include "execute/session.h"

/* Carry out a list of assignments. */
bool assign(struct session *session, const struct assignment *assignments, bool local);
/* Tell the client if the setting will keep only a part of @value. */
void notice_truncation(struct session *session, const char *name, const char *value);

#endif
