/* connect_options.h: turns the configuration into libnats's options. */
#ifndef BRIDGE_CONNECT_OPTIONS_H
#define BRIDGE_CONNECT_OPTIONS_H

#include "nats/servers.h"

/* Dies if anything is wrong with @config's credentials or TLS settings. */
void connect_options_check(const struct config *config);
/* Makes the options for one attempt on @target. The caller destroys them, even after a failure. */
natsStatus connect_options_create(natsOptions **options, const struct config *config,
                                  const struct target *target);
/* What libnats says about the call on this thread that failed with @status. */
const char *explain_status(natsStatus status);

#endif
