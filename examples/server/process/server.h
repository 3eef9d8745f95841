/* server.h: what the supervisor sets up, and every worker inherits. */
#ifndef SERVER_SERVER_H
#define SERVER_SERVER_H

#include "access/gate.h"
#include "base/config.h"
#include "common/clock.h"
#include "process/roster.h"

struct server {
	const struct config *config;
	struct gate *gate;
	struct nudge_bus *bus;
	int latch; /* with which every process joins the bus */
	struct roster *roster;
	nudge_id supervisor;
	int supervisor_pipe; /* its read end, which reports the supervisor's death */
};

/* How long a worker that ends may take over its clients. After a @fault, others wait for it. */
static inline int64_t time_to_close(const struct server *server, bool fault)
{
	int64_t timeout = server->config->stop_timeout;

	return (fault || server->roster->moving) && timeout > SECOND ? SECOND : timeout;
}

#endif
