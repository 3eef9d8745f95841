/*
 * transport.h: moves bytes between a client's socket and its session, through TLS if the session
 * has begun that. It never waits, and leaves it to connection.c when to read, write and close.
 */
#ifndef SERVER_TRANSPORT_H
#define SERVER_TRANSPORT_H

#include "execute/session.h"

struct transport {
	int fd;      /* or -1, once it is closed */
	bool heard;  /* something has been read */
	size_t sent; /* bytes at the start of the session's output */
};

/* What one read has brought. */
struct input {
	const char *data; /* for the session, and valid until any transport's next read; or NULL */
	size_t size;
	size_t received; /* from the socket, which with TLS is not `size` */
	bool last;       /* the client will send no more */
};

enum output {
	ALL_WRITTEN,
	SOCKET_FULL,
	SOCKET_BROKEN
};

/* Read the socket once. A failure of TLS ends the session. */
struct input transport_read(struct transport *transport, struct session *session);
/* Read it once and keep nothing, but set *@ended at its end. Returns false if it is broken. */
bool transport_discard(struct transport *transport, bool *ended);
/* Write the session's output and then its backlog, as far as the socket takes them. */
enum output transport_write(struct transport *transport, struct session *session);

#endif
