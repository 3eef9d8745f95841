/* verifier.c: the keys of RFC 5802, from a password or from pg_authid's rolpassword. */
#include "access/verifier.h"

#include <limits.h>
#include <stdlib.h>

#include "access/saslprep.h"

struct verifier verifier_made_up(const struct digest *secret, const char *name, struct shape shape)
{
	struct verifier verifier = {.shape = shape};
	struct digest seed = hmac(secret, name, strlen(name));

	/* A real user's shape changes only with a new verifier, which has a new salt. */
	seed = hmac(&seed, &shape, sizeof shape);
	for (int at = 0; at < MAX_SALT; at += DIGEST_SIZE) {
		struct digest part = hmac(&seed, &at, sizeof at);

		memcpy(verifier.salt + at, part.bytes, DIGEST_SIZE);
	}
	return verifier;
}

static void derive_keys(struct verifier *verifier, int form, const char *password)
{
	struct digest salted = pbkdf2(password, verifier->salt, verifier->shape.salt_size,
	                              verifier->shape.iterations);
	struct digest client = hmac(&salted, "Client Key", strlen("Client Key"));

	verifier->keys[form].stored = sha256(&client);
	verifier->keys[form].server = hmac(&salted, "Server Key", strlen("Server Key"));
}

void verifier_set_password(struct verifier *verifier, const char *password)
{
	char *prepared = saslprep(password);

	derive_keys(verifier, 0, password);
	if (strcmp(prepared, password) == 0)
		verifier->keys[1] = verifier->keys[0];
	else
		derive_keys(verifier, 1, prepared);
	free(prepared);
}

/* Decode the field at *@at, which must end in @end, and step past that. Returns 0 on failure. */
static size_t take_field(const char **at, char end, void *to, size_t room)
{
	const char *start = *at, *stop = strchr(start, end);

	if (!stop)
		return 0;
	*at = stop + 1;
	return base64_decode(to, room, start, stop - start);
}

bool verifier_parse(struct verifier *verifier, const char *text)
{
	if (strncmp(text, VERIFIER_PREFIX, strlen(VERIFIER_PREFIX)) != 0)
		return false;

	const char *at = text + strlen(VERIFIER_PREFIX);
	size_t digits = strspn(at, "0123456789");
	unsigned long long iterations = strtoull(at, NULL, 10);

	if (at[digits] != ':' || iterations < 1 || iterations > INT_MAX)
		return false;
	at += digits + 1;
	verifier->shape.iterations = iterations;
	verifier->shape.salt_size = take_field(&at, '$', verifier->salt, MAX_SALT);
	if (verifier->shape.salt_size == 0 ||
	    take_field(&at, ':', &verifier->keys[0].stored, DIGEST_SIZE) != DIGEST_SIZE ||
	    take_field(&at, '\0', &verifier->keys[0].server, DIGEST_SIZE) != DIGEST_SIZE)
		return false;
	verifier->keys[1] = verifier->keys[0];
	return true;
}
