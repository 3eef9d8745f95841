/* crypto.h: what SCRAM-SHA-256 needs of OpenSSL. If that fails, the process dies. */
#ifndef SERVER_CRYPTO_H
#define SERVER_CRYPTO_H

#include <stdbool.h>
#include <stddef.h>

#include "common/buffer.h"

enum {
	DIGEST_SIZE = 32
};

/* A hash, or a key. */
struct digest {
	unsigned char bytes[DIGEST_SIZE];
};

struct digest random_digest(void);
struct digest sha256(const struct digest *data);
struct digest hmac(const struct digest *key, const void *data, size_t size);
struct digest pbkdf2(const char *password, const void *salt, size_t size, unsigned iterations);
/* The time that this takes does not depend on the bytes. */
bool same_digest(const struct digest *a, const struct digest *b);

void base64_append(struct buffer *to, const void *data, size_t size);
/* Returns the number of bytes at @to, or 0 if the text is not base64 or needs more than @room. */
size_t base64_decode(void *to, size_t room, const char *text, size_t size);

/* Overwrite a buffer that has held a secret, and free it. */
void wipe(struct buffer *buffer);

#endif
