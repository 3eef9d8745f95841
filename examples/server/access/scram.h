/* scram.h: the server's side of SCRAM-SHA-256 (RFC 5802), in PostgreSQL's messages. */
#ifndef SERVER_SCRAM_H
#define SERVER_SCRAM_H

#include "access/verifier.h"
#include "wire/reader.h"

/* The hash of the certificate that the client was shown. Without one, its size is 0. */
struct binding {
	unsigned char hash[64];
	unsigned size;
};

enum scram_result {
	SCRAM_GOES_ON,
	SCRAM_PROVED,
	SCRAM_WRONG_PASSWORD,
	SCRAM_BROKEN, /* the reader's error says how the client broke the protocol */
};

struct scram;

/* Ask in @out for a password. */
struct scram *scram_begin(const struct binding *binding, struct buffer *out);
/*
 * Take the client's next message, and answer in @out unless it has failed. @verifier is the user's
 * present one, so a password that was changed or removed since the last step no longer fits.
 */
enum scram_result scram_step(struct scram *scram, const struct verifier *verifier,
                             struct reader *body, struct buffer *out);
/* Whether the client's next message is the one that proves its password. */
bool scram_expects_proof(const struct scram *scram);
/* @scram may be NULL. */
void scram_free(struct scram *scram);

#endif
