/* transaction.h: the notifications of the transaction in hand. */
#ifndef PG_NUDGE_TRANSACTION_H
#define PG_NUDGE_TRANSACTION_H

/*
 * Announce this if the transaction commits. Both are UTF-8, and @channel fits MAX_SQL_NAME. It
 * joins the bus if need be, and so may wait for the keeper or raise an error.
 */
void transaction_add(const char *channel, const char *payload);

#endif
