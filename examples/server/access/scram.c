/*
 * scram.c: after the server has listed its mechanisms, four messages follow:
 *
 *   client: HEADER n=USER,r=NONCE          HEADER says whether the login is bound to the channel
 *   server: r=NONCE+OURS,s=SALT,i=ITERATIONS
 *   client: c=HEADER+BINDING,r=NONCE+OURS,p=PROOF
 *   server: v=SIGNATURE
 *
 * As in PostgreSQL, USER is ignored in favour of the name in the start-up packet.
 */
#include "access/scram.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/alloc.h"
#include "wire/reply.h"

#define UNBOUND "SCRAM-SHA-256"
#define BOUND "SCRAM-SHA-256-PLUS"

/* The kinds of AUTHENTICATION message. */
enum {
	SASL = 10,
	SASL_CONTINUE,
	SASL_FINAL
};

enum {
	NONCE_SIZE = 18
};

struct scram {
	struct binding binding;
	struct buffer transcript; /* the messages so far, which the proof signs */
	/* How the client's second message must start. They are empty until its first has come. */
	struct buffer channel, nonce;
};

static void append(struct buffer *to, const char *text)
{
	buffer_append(to, text, strlen(text));
}

static size_t begin_message(struct buffer *out, int kind)
{
	size_t mark = reply_begin(out, AUTHENTICATION);

	put_integer(out, kind, 4);
	return mark;
}

struct scram *scram_begin(const struct binding *binding, struct buffer *out)
{
	struct scram *scram = allocate(sizeof *scram);
	size_t mark = begin_message(out, SASL);

	scram->binding = *binding;
	if (binding->size > 0)
		put_string(out, BOUND);
	put_string(out, UNBOUND);
	put_string(out, "");
	reply_end(out, mark);
	return scram;
}

void scram_free(struct scram *scram)
{
	if (!scram)
		return;
	buffer_free(&scram->transcript);
	buffer_free(&scram->channel);
	buffer_free(&scram->nonce);
	free(scram);
}

static size_t left(const struct reader *body)
{
	return body->end - body->at;
}

static bool take_bytes(struct reader *body, const char *bytes, size_t size)
{
	return left(body) >= size && memcmp(body->at, bytes, size) == 0 && read_bytes(body, size);
}

static bool take(struct reader *body, const char *text)
{
	return take_bytes(body, text, strlen(text));
}

static void skip_value(struct reader *body)
{
	while (body->at < body->end && *body->at != ',')
		body->at++;
}

static bool malformed(struct reader *body, const char *why)
{
	return fail(body->error, PROTOCOL_VIOLATION, "malformed SCRAM message: %s", why);
}

static bool read_header(struct scram *scram, struct reader *body, bool bound)
{
	const char *start = body->at;
	struct buffer channel = {0};

	/* "y" says that the client could bind, but saw no offer. So somebody has removed ours. */
	if (scram->binding.size > 0 && take(body, "y,"))
		return fail(body->error, INVALID_AUTHORIZATION,
		            "SCRAM channel binding negotiation error: the client did not get the "
		            "server's offer of it");
	if (bound && !take(body, "p=tls-server-end-point,"))
		return malformed(body, BOUND " needs the channel binding tls-server-end-point");
	if (!bound && !take(body, "n,") && !take(body, "y,"))
		return malformed(body, UNBOUND " takes no channel binding");
	if (!take(body, ","))
		return malformed(body, "an authorization identity is not supported");
	buffer_append(&channel, start, body->at - start);
	buffer_append(&channel, scram->binding.hash, bound ? scram->binding.size : 0);
	append(&scram->channel, "c=");
	base64_append(&scram->channel, channel.data, channel.size);
	append(&scram->channel, ",");
	buffer_free(&channel);
	return true;
}

static bool read_nonce(struct scram *scram, struct reader *body)
{
	if (!take(body, "n="))
		return malformed(body, "expected the attribute n");
	skip_value(body);
	if (!take(body, ",r="))
		return malformed(body, "expected the attribute r");

	const char *start = body->at;
	struct digest ours = random_digest();

	skip_value(body);
	if (body->at == start)
		return malformed(body, "the nonce is empty");
	for (const char *at = start; at < body->at; at++)
		if (*at < '!' || *at > '~')
			return malformed(body, "the nonce is not printable");
	append(&scram->nonce, "r=");
	buffer_append(&scram->nonce, start, body->at - start);
	base64_append(&scram->nonce, ours.bytes, NONCE_SIZE);
	append(&scram->nonce, ",");
	return true;
}

static bool read_first(struct scram *scram, struct reader *body)
{
	const char *mechanism = read_string(body);
	uint64_t size = read_unsigned(body, 4);
	bool bound = scram->binding.size > 0 && strcmp(mechanism, BOUND) == 0;

	if (body->failed)
		return false;
	if (!bound && strcmp(mechanism, UNBOUND) != 0)
		return fail(body->error, PROTOCOL_VIOLATION,
		            "client selected an invalid SASL authentication mechanism");
	if (size != left(body))
		return malformed(body, "its length is wrong");
	if (!read_header(scram, body, bound))
		return false;
	buffer_append(&scram->transcript, body->at, left(body));
	append(&scram->transcript, ",");
	return read_nonce(scram, body);
}

static void challenge(struct scram *scram, const struct verifier *verifier, struct buffer *out)
{
	size_t mark = begin_message(out, SASL_CONTINUE), start = out->size;
	char iterations[16];

	buffer_append(out, scram->nonce.data, scram->nonce.size);
	append(out, "s=");
	base64_append(out, verifier->salt, verifier->shape.salt_size);
	snprintf(iterations, sizeof iterations, ",i=%u", verifier->shape.iterations);
	append(out, iterations);
	reply_end(out, mark);
	buffer_append(&scram->transcript, out->data + start, out->size - start);
	append(&scram->transcript, ",");
}

static bool read_proof(struct scram *scram, struct reader *body, struct digest *proof)
{
	const char *start = body->at;

	if (!take_bytes(body, scram->channel.data, scram->channel.size))
		return fail(body->error, INVALID_AUTHORIZATION,
		            "SCRAM channel binding check failed");
	if (!take_bytes(body, scram->nonce.data, scram->nonce.size))
		return malformed(body, "the nonce does not match");
	/* Extensions may come before the proof. */
	while (!take(body, "p=")) {
		skip_value(body);
		if (!take(body, ","))
			return malformed(body, "expected the attribute p");
	}
	if (base64_decode(proof, DIGEST_SIZE, body->at, left(body)) != DIGEST_SIZE)
		return malformed(body, "the proof is not 32 bytes in base64");
	buffer_append(&scram->transcript, start, body->at - strlen(",p=") - start);
	return true;
}

/* The proof is the client's key under a mask, and the hash of that key is the stored one. */
static bool proves(const struct scram *scram, const struct digest *proof,
                   const struct digest *stored)
{
	struct digest key = hmac(stored, scram->transcript.data, scram->transcript.size);

	for (int i = 0; i < DIGEST_SIZE; i++)
		key.bytes[i] ^= proof->bytes[i];

	struct digest hash = sha256(&key);

	return same_digest(&hash, stored);
}

static void sign(const struct scram *scram, const struct digest *key, struct buffer *out)
{
	struct digest signature = hmac(key, scram->transcript.data, scram->transcript.size);
	size_t mark = begin_message(out, SASL_FINAL);

	append(out, "v=");
	base64_append(out, signature.bytes, DIGEST_SIZE);
	reply_end(out, mark);
}

bool scram_expects_proof(const struct scram *scram)
{
	return scram->nonce.size > 0;
}

enum scram_result scram_step(struct scram *scram, const struct verifier *verifier,
                             struct reader *body, struct buffer *out)
{
	struct digest proof;

	if (!scram_expects_proof(scram)) {
		if (!read_first(scram, body))
			return SCRAM_BROKEN;
		challenge(scram, verifier, out);
		return SCRAM_GOES_ON;
	}
	if (!read_proof(scram, body, &proof))
		return SCRAM_BROKEN;
	for (int form = 0; form < PASSWORD_FORMS; form++) {
		if (proves(scram, &proof, &verifier->keys[form].stored)) {
			sign(scram, &verifier->keys[form].server, out);
			return SCRAM_PROVED;
		}
	}
	return SCRAM_WRONG_PASSWORD;
}
