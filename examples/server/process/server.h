/* server.h: what the supervisor sets up, and every worker inherits. */
#ifndef SERVER_SERVER_H
#define SERVER_SERVER_H

#include "access/gate.h"
#include "base/config.h"
#include "process/roster.h"

struct server {
	const struct config *config;
	struct gate *gate;
	struct nudge_bus *bus;
	int latch; /* with which every process joins the bus */
	struct roster *roster;
	nudge_id supervisor;
	int lifeline; /* the read end of a pipe that is closed when the supervisor ends */
};

#endif
