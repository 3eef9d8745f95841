/* tls.h: TLS as bytes in and bytes out. It knows no socket, and never waits. */
#ifndef SERVER_TLS_H
#define SERVER_TLS_H

#include "access/scram.h"

enum {
	TLS_FIRST_BYTE = 0x16,  /* of a handshake; no start-up packet begins with it */
	TLS_RECORD = 16 * 1024, /* the most that one record holds */
};

/* A certificate and its key. It lives on while any connection uses it. */
struct tls_identity;

/* Both are PEM text. Returns NULL having logged why. */
struct tls_identity *tls_identity_create(const struct buffer *chain, const struct buffer *key);
/* Whether each certificate of its chain is valid now. Logs the first that is not. */
bool tls_identity_in_date(struct tls_identity *identity);
/* @identity may be NULL. */
void tls_identity_release(struct tls_identity *identity);

struct tls;

/* Expect a handshake. It is @direct if the client did not ask first. */
struct tls *tls_begin(struct tls_identity *identity, bool direct);
/* @tls may be NULL. */
void tls_free(struct tls *tls);

/* What is ready for the socket. The caller consumes what it has sent. */
struct buffer *tls_output(struct tls *tls);

enum tls_state {
	TLS_OPEN,
	TLS_CLOSED, /* by the client */
	TLS_FAILED,
};

/*
 * Take *@size bytes from the socket, and replace *@size with the number that they give at @plain.
 * That needs room for TLS_RECORD more, which may be left from before. A failure sets @error.
 */
enum tls_state tls_decrypt(struct tls *tls, const char *data, size_t *size, char *plain,
                           struct error *error);
/* Add @size bytes to the output. Returns false during the handshake, and after a failure. */
bool tls_encrypt(struct tls *tls, const char *plain, size_t size);
/* Add to the output that nothing more will follow, unless that has been said. */
void tls_finish(struct tls *tls);

/* The channel binding tls-server-end-point (RFC 5929). Some certificates have none. */
struct binding tls_binding(const struct tls *tls);

#endif
