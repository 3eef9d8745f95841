/* gate.h: who gets in. The supervisor opens the gate, and each worker inherits a copy. */
#ifndef SERVER_GATE_H
#define SERVER_GATE_H

#include "access/peer.h"
#include "base/config.h"
#include "common/buffer.h"
#include "wire/error.h"

struct gate {
	const struct config *config;
	struct buffer uids,
		gids; /* that need no password, besides the server's own user and root */
};

/* Returns false having logged why. Either way, gate_close() must follow. */
bool gate_open(struct gate *gate, const struct config *config);
void gate_close(struct gate *gate);

/* Find out who is at the other end of @fd, and whether it is trusted. */
void gate_identify(struct gate *gate, int fd, struct peer *peer);
/* Say why a @peer that is not trusted is refused, and how to let it in. Returns false. */
bool gate_refuse(const struct peer *peer, struct error *error);

#endif
