/* verifier.h: what is kept of a password, which is enough to check it but not to log in. */
#ifndef SERVER_VERIFIER_H
#define SERVER_VERIFIER_H

#include "access/crypto.h"

#define VERIFIER_PREFIX "SCRAM-SHA-256$"

enum {
	MAX_SALT = 2 * DIGEST_SIZE,
	/* A client hashes the password as it is, or after SASLprep, and either form will do. */
	PASSWORD_FORMS = 2,
};

/* What any client sees of a verifier, beside the bytes of its salt. */
struct shape {
	unsigned iterations, salt_size;
};

/* As in PostgreSQL. */
#define USUAL_SHAPE ((struct shape){.iterations = 4096, .salt_size = 16})

struct verifier {
	struct shape shape;
	unsigned char salt[MAX_SALT];
	struct {
		struct digest stored, server;
	} keys[PASSWORD_FORMS];
};

/* One that no password fits. Its salt depends only on these three. */
struct verifier verifier_made_up(const struct digest *secret, const char *name, struct shape shape);
/* Make @password, which is valid UTF-8, fit @verifier. This takes milliseconds. */
void verifier_set_password(struct verifier *verifier, const char *password);
/* Read PostgreSQL's form. Returns false if @text is not exactly that. */
bool verifier_parse(struct verifier *verifier, const char *text);

#endif
