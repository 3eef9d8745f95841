/* complete.h: what follows a statement that has run: the end of its transaction, and its tag. */
#ifndef SERVER_COMPLETE_H
#define SERVER_COMPLETE_H

#include "execute/session.h"

/*
 * Commit or roll back if that is due, then send the statement's tag if it has one.
 * PENDING means that the bus has no room for the commit yet: call this again later.
 */
enum progress complete_statement(struct session *session);

#endif
