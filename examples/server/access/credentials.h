/* credentials.h: all that is read from files and from the user database, as plain bytes. */
#ifndef SERVER_CREDENTIALS_H
#define SERVER_CREDENTIALS_H

#include "access/users.h"
#include "base/config.h"

struct credentials {
	struct buffer uids, gids; /* that are trusted, besides the server's own user and root */
	struct users users;
	struct buffer chain, key; /* for TLS, in PEM */
};

/* Make the @secret from which salts are made. Returns false having logged why. */
bool credentials_make_secret(const struct config *config, struct digest *secret);
/* Fill the empty @credentials. Returns false having logged why. Either way, free them. */
bool credentials_load(struct credentials *credentials, const struct config *config,
                      const struct digest *secret);
void credentials_free(struct credentials *credentials);

/* Write them as one run of bytes, and read that back into empty ones. */
void credentials_pack(const struct credentials *credentials, struct buffer *to);
void credentials_unpack(struct credentials *credentials, const char *from);

#endif
