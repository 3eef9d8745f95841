/*
 * orders.h: what orders-reader and orders-writer agree on. They share only a directory, and either
 * may start first.
 *
 * A message reaches only those who have subscribed, so the writer waits to hear READY. The reader
 * says it when it starts, and again when a writer that started later asks.
 */
#ifndef ORDERS_H
#define ORDERS_H

#define READER "orders-reader" /* a member's name */
#define READY "ready"          /* a channel */

#define ARE_YOU_READY NUDGE_REASON(0)
#define THAT_IS_ALL NUDGE_REASON(1)

#endif
