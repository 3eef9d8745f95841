/*
 * gate.h: who gets in, and with what. The supervisor opens the gate and reloads it. Each worker
 * inherits a copy, and brings that up to date before it judges a client.
 */
#ifndef SERVER_GATE_H
#define SERVER_GATE_H

#include "access/credentials.h"
#include "access/guesses.h"
#include "access/peer.h"
#include "access/tls.h"

struct gate {
	const struct config *config;
	struct credentials credentials;
	struct tls_identity *identity; /* NULL without --tls-cert */
	struct digest secret;          /* from which salts are made; a reload keeps it */
	struct bulletin *bulletin;     /* has the credentials of the latest reload */
	unsigned edition;              /* of the bulletin, that this copy has */
	struct guesses *guesses;
};

/* Returns false having logged why. Either way, gate_close() must follow. */
bool gate_open(struct gate *gate, const struct config *config);
void gate_close(struct gate *gate);
/* For the supervisor: read the credentials again for all, or keep the old ones. Logs which. */
void gate_reload(struct gate *gate);
/* Adopt what the supervisor has reloaded, if anything. */
void gate_refresh(struct gate *gate);

/* Find out who is at the other end of @fd, and whether it is trusted. */
void gate_identify(struct gate *gate, int fd, struct peer *peer);

enum verdict {
	LET_IN,
	ASK_PASSWORD,
	REFUSE, /* the error says why, and how to let it in */
};

/* What to do with a @peer that says it is @user. */
enum verdict gate_judge(const struct gate *gate, const struct peer *peer, const char *user,
                        bool encrypted, struct error *error);

#endif
