/* execute.h: what each statement does. */
#ifndef SERVER_EXECUTE_H
#define SERVER_EXECUTE_H

#include "execute/session.h"

/*
 * Run @portal, for at most @limit rows unless that is 0. On success, complete_statement() must
 * follow. The statement may drop the portal.
 */
bool execute(struct session *session, struct portal *portal, size_t limit);

#endif
