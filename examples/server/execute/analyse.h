/* analyse.h: giving a statement's expressions and parameters their types. */
#ifndef SERVER_ANALYSE_H
#define SERVER_ANALYSE_H

#include "execute/session.h"

/* Fails, among other things, if the transaction has failed and @statement would not end that. */
bool analyse(struct session *session, struct statement *statement, struct parameters *parameters,
             struct arena *arena);

/* Fails if the transaction has failed, unless @statement is one that recovers from that. */
bool may_run(struct session *session, const struct statement *statement);

#endif
