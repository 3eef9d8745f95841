/* crypto.c: uses only the calls that OpenSSL 1.1.1 and 3 both have. */
#include "access/crypto.h"

#include <openssl/crypto.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <stdlib.h>

#include "common/log.h"

static void require(bool success)
{
	char reason[256];

	if (success)
		return;
	ERR_error_string_n(ERR_get_error(), reason, sizeof reason);
	die(EXIT_FAILURE, "OpenSSL has failed: %s", reason);
}

struct digest random_digest(void)
{
	struct digest result;

	require(RAND_bytes(result.bytes, DIGEST_SIZE) == 1);
	return result;
}

struct digest sha256(const struct digest *data)
{
	struct digest result;

	require(EVP_Digest(data->bytes, DIGEST_SIZE, result.bytes, NULL, EVP_sha256(), NULL));
	return result;
}

struct digest hmac(const struct digest *key, const void *data, size_t size)
{
	struct digest result;

	require(HMAC(EVP_sha256(), key->bytes, DIGEST_SIZE, data, size, result.bytes, NULL));
	return result;
}

struct digest pbkdf2(const char *password, const void *salt, size_t size, unsigned iterations)
{
	struct digest result;

	require(PKCS5_PBKDF2_HMAC(password, strlen(password), salt, size, iterations, EVP_sha256(),
	                          DIGEST_SIZE, result.bytes));
	return result;
}

bool same_digest(const struct digest *a, const struct digest *b)
{
	return CRYPTO_memcmp(a->bytes, b->bytes, DIGEST_SIZE) == 0;
}

void base64_append(struct buffer *to, const void *data, size_t size)
{
	unsigned char *text = (unsigned char *)buffer_reserve(to, (size + 2) / 3 * 4 + 1);

	to->size += EVP_EncodeBlock(text, data, size);
}

size_t base64_decode(void *to, size_t room, const char *text, size_t size)
{
	struct buffer bytes = {0}, again = {0};

	if (size < 4 || size > (room + 2) / 3 * 4)
		return 0;

	int count = EVP_DecodeBlock((unsigned char *)buffer_reserve(&bytes, size),
	                            (const unsigned char *)text, size);

	/* OpenSSL counts the padding as bytes and forgives blanks, so encode the result again. */
	count -= (text[size - 1] == '=') + (text[size - 2] == '=');
	if (count > 0 && (size_t)count <= room)
		base64_append(&again, bytes.data, count);
	if (again.size == size && memcmp(again.data, text, size) == 0)
		memcpy(to, bytes.data, count);
	else
		count = 0;
	wipe(&bytes);
	wipe(&again);
	return count;
}

void wipe(struct buffer *buffer)
{
	if (buffer->data)
		OPENSSL_cleanse(buffer->data, buffer->capacity);
	buffer_free(buffer);
}
