/*
 * admission.h: how a worker takes on a client. Where there is no room for it, a stranger is
 * disconnected, and never a client that is trusted or has logged in.
 */
#ifndef SERVER_ADMISSION_H
#define SERVER_ADMISSION_H

#include "client/connection.h"

/* Start to serve the client at @fd, which is closed with its connection. */
void admit_client(struct connections *connections, int fd);

#endif
