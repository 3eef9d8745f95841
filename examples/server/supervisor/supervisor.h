/* supervisor.h: the first process, which accepts clients and looks after the workers. */
#ifndef SERVER_SUPERVISOR_H
#define SERVER_SUPERVISOR_H

#include "base/config.h"

/* Run the server until SIGTERM or SIGINT, and return the exit status. */
int supervise(const struct config *config);

#endif
