/* listen.h: starting to listen to the bridge's channels. */
#ifndef BRIDGE_LISTEN_H
#define BRIDGE_LISTEN_H

#include "postgres/connection.h"

/* Choose the encoding, and LISTEN. Dies if the database would change the name of a channel. */
bool listen_to_channels(struct connection *connection, const struct config *config);

/* Such a name has the same bytes in every encoding. */
bool is_ascii(const char *text);

#endif
