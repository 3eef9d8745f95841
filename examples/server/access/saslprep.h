/* saslprep.h: the form that a client gives a password before it hashes it (RFC 4013). */
#ifndef SERVER_SASLPREP_H
#define SERVER_SASLPREP_H

/* Map and normalise @password, which is valid UTF-8. The caller frees the result. */
char *saslprep(const char *password);

#endif
