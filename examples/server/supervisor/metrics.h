/* metrics.h: the server's counters, as Prometheus reads them. */
#ifndef SERVER_METRICS_H
#define SERVER_METRICS_H

#include "common/buffer.h"
#include "process/server.h"

/* They are all numbers: no name of a user, database or channel is among them. */
void metrics_write(struct buffer *out, const struct server *server);

#endif
