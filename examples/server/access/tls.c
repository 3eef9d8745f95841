/*
 * tls.c: OpenSSL reads and writes memory through a BIO of ours, and never the socket. So a read
 * never has to wait for a write, and nothing that was received is left where no event announces it.
 */
#include "access/tls.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <stdlib.h>
#include <time.h>

#include "common/alloc.h"
#include "common/log.h"

/* Only a client that provokes alerts and reads none can make the output this large. */
enum {
	MAX_OUTPUT = MIB
};

struct tls {
	SSL *ssl;
	const char *input; /* during tls_decrypt() */
	size_t input_size;
	struct buffer output;
	bool needs_protocol; /* a direct client has yet to be checked for having named ours */
	bool ended;          /* nothing more can be written */
};

/* Empties OpenSSL's queue of errors, which SSL_get_error() needs to be empty before each call. */
static const char *take_reason(void)
{
	const char *reason = ERR_reason_error_string(ERR_peek_error());

	ERR_clear_error();
	return reason ? reason : "OpenSSL gives no reason";
}

/* == The identity == */

static int choose_protocol(SSL *ssl, const unsigned char **chosen, unsigned char *size,
                           const unsigned char *offer, unsigned offer_size, void *unused)
{
	static const unsigned char ours[] = "\012postgresql";

	(void)ssl, (void)unused;
	return SSL_select_next_proto((unsigned char **)chosen, size, ours, sizeof ours - 1, offer,
	                             offer_size) == OPENSSL_NPN_NEGOTIATED
	               ? SSL_TLSEXT_ERR_OK
	               : SSL_TLSEXT_ERR_ALERT_FATAL;
}

/* OpenSSL would otherwise ask for a passphrase on the terminal. */
static char no_passphrase[] = "";

static BIO *open_text(const struct buffer *text)
{
	return allocated(BIO_new_mem_buf(text->size ? text->data : "", (int)text->size));
}

static bool use_chain(SSL_CTX *context, const struct buffer *chain)
{
	BIO *text = open_text(chain);
	X509 *next = PEM_read_bio_X509(text, NULL, NULL, no_passphrase);
	bool ok = next && SSL_CTX_use_certificate(context, next);

	X509_free(next);
	while (ok && (next = PEM_read_bio_X509(text, NULL, NULL, no_passphrase))) {
		ok = SSL_CTX_add1_chain_cert(context, next);
		X509_free(next);
	}
	BIO_free(text);
	/* This is how the end of the text shows. */
	ok = ok && ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE;
	if (!ok)
		log_line("--tls-cert: expected certificates in PEM: %s", take_reason());
	ERR_clear_error();
	return ok;
}

static bool use_key(SSL_CTX *context, const struct buffer *pem)
{
	BIO *text = open_text(pem);
	EVP_PKEY *key = PEM_read_bio_PrivateKey(text, NULL, NULL, no_passphrase);
	bool ok = key && SSL_CTX_use_PrivateKey(context, key) && SSL_CTX_check_private_key(context);

	if (!key)
		log_line("--tls-key: expected a key in PEM with no passphrase: %s", take_reason());
	else if (!ok)
		log_line("--tls-key: this is not the key of the certificate: %s", take_reason());
	ERR_clear_error();
	EVP_PKEY_free(key);
	BIO_free(text);
	return ok;
}

struct tls_identity *tls_identity_create(const struct buffer *chain, const struct buffer *key)
{
	SSL_CTX *context = SSL_CTX_new(TLS_server_method());

	if (!context) {
		log_line("cannot set up TLS: %s", take_reason());
		return NULL;
	}
	/* The system's configuration may ask for more. */
	if (SSL_CTX_get_min_proto_version(context) < TLS1_2_VERSION)
		SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
	/* PostgreSQL's clients do not resume sessions. */
	SSL_CTX_set_options(context, SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION |
	                                     SSL_OP_NO_COMPRESSION |
	                                     SSL_OP_CIPHER_SERVER_PREFERENCE);
	SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
	SSL_CTX_set_num_tickets(context, 0);
	/*
	 * libpq may read only 8 KiB of a record, which is the most that PostgreSQL sends. The rest
	 * would wait inside its OpenSSL while the application waits for the socket.
	 */
	SSL_CTX_set_max_send_fragment(context, 8 * KIB);
	/* Most connections are idle. */
	SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
	SSL_CTX_set_alpn_select_cb(context, choose_protocol, NULL);
	if (use_chain(context, chain) && use_key(context, key))
		return (struct tls_identity *)context;
	SSL_CTX_free(context);
	return NULL;
}

/* @number is its place in the file, from 1. */
static bool in_date(const X509 *certificate, int number)
{
	const ASN1_TIME *start = X509_get0_notBefore(certificate),
			*end = X509_get0_notAfter(certificate);
	bool early = X509_cmp_current_time(start) > 0;
	char date[32] = "an unreadable date";
	struct tm parts;

	if (!early && X509_cmp_current_time(end) > 0)
		return true;
	if (ASN1_TIME_to_tm(early ? start : end, &parts))
		strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%SZ", &parts);
	ERR_clear_error();
	log_line("--tls-cert: certificate %d %s %s", number,
	         early ? "is not valid until" : "expired at", date);
	return false;
}

bool tls_identity_in_date(struct tls_identity *identity)
{
	SSL_CTX *context = (SSL_CTX *)identity;
	STACK_OF(X509) *rest = NULL;
	bool ok = in_date(SSL_CTX_get0_certificate(context), 1);

	SSL_CTX_get0_chain_certs(context, &rest);
	for (int i = 0; ok && i < sk_X509_num(rest); i++)
		ok = in_date(sk_X509_value(rest, i), i + 2);
	return ok;
}

void tls_identity_release(struct tls_identity *identity)
{
	SSL_CTX_free((SSL_CTX *)identity);
}

/* == The BIO == */

static int give_input(BIO *bio, char *to, int room)
{
	struct tls *tls = BIO_get_data(bio);
	size_t size = tls->input_size < (size_t)room ? tls->input_size : (size_t)room;

	BIO_clear_retry_flags(bio);
	if (size == 0) {
		BIO_set_retry_read(bio);
		return -1;
	}
	memcpy(to, tls->input, size);
	tls->input += size;
	tls->input_size -= size;
	return (int)size;
}

static int take_output(BIO *bio, const char *data, int size)
{
	struct tls *tls = BIO_get_data(bio);

	buffer_append(&tls->output, data, size);
	return size;
}

static long control(BIO *bio, int command, long number, void *pointer)
{
	(void)bio, (void)number, (void)pointer;
	return command == BIO_CTRL_FLUSH;
}

static BIO *create_bio(struct tls *tls)
{
	static BIO_METHOD *method;

	if (!method) {
		method = allocated(
			BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "nudge"));
		BIO_meth_set_read(method, give_input);
		BIO_meth_set_write(method, take_output);
		BIO_meth_set_ctrl(method, control);
	}

	BIO *bio = allocated(BIO_new(method));

	BIO_set_data(bio, tls);
	BIO_set_init(bio, 1);
	return bio;
}

/* == A connection == */

struct tls *tls_begin(struct tls_identity *identity, bool direct)
{
	struct tls *tls = allocate(sizeof *tls);
	BIO *bio = create_bio(tls);

	tls->ssl = allocated(SSL_new((SSL_CTX *)identity));
	tls->needs_protocol = direct;
	SSL_set_bio(tls->ssl, bio, bio);
	SSL_set_accept_state(tls->ssl);
	return tls;
}

void tls_free(struct tls *tls)
{
	if (!tls)
		return;
	SSL_free(tls->ssl);
	buffer_free(&tls->output);
	free(tls);
}

struct buffer *tls_output(struct tls *tls)
{
	return &tls->output;
}

/* Without ALPN, a client of some other protocol could be led here with the same certificate. */
static bool lacks_protocol(struct tls *tls)
{
	const unsigned char *protocol;
	unsigned size;

	if (!tls->needs_protocol || !SSL_is_init_finished(tls->ssl))
		return false;
	SSL_get0_alpn_selected(tls->ssl, &protocol, &size);
	tls->needs_protocol = false;
	return size == 0;
}

enum tls_state tls_decrypt(struct tls *tls, const char *data, size_t *size, char *plain,
                           struct error *error)
{
	size_t room = *size + TLS_RECORD;
	const char *why = NULL;
	int result;

	tls->input = data;
	tls->input_size = *size;
	for (*size = 0; (result = SSL_read(tls->ssl, plain + *size, (int)(room - *size))) > 0;)
		*size += result;
	tls->input = NULL;
	tls->input_size = 0;
	result = SSL_get_error(tls->ssl, result);

	if (result != SSL_ERROR_WANT_READ && result != SSL_ERROR_ZERO_RETURN)
		why = take_reason();
	else if (lacks_protocol(tls))
		why = "a direct connection must ask for the protocol \"postgresql\" by ALPN";
	else if (tls->output.size > MAX_OUTPUT)
		why = "the client does not read its alerts";
	if (!why)
		return result == SSL_ERROR_WANT_READ ? TLS_OPEN : TLS_CLOSED;
	error_set(error, PROTOCOL_VIOLATION, "TLS failed: %s", why);
	tls->ended = true;
	return TLS_FAILED;
}

bool tls_encrypt(struct tls *tls, const char *plain, size_t size)
{
	if (!tls->ended && SSL_is_init_finished(tls->ssl) &&
	    SSL_write(tls->ssl, plain, (int)size) > 0)
		return true;
	ERR_clear_error();
	tls->ended = true;
	return false;
}

void tls_finish(struct tls *tls)
{
	if (!tls->ended && SSL_is_init_finished(tls->ssl) && SSL_shutdown(tls->ssl) < 0)
		ERR_clear_error();
	tls->ended = true;
}

struct binding tls_binding(const struct tls *tls)
{
	X509 *certificate = SSL_get_certificate(tls->ssl);
	struct binding binding = {0};
	int hash = NID_undef;

	/* It is hashed as it was signed, but never with less than SHA-256. Ed25519 has no hash. */
	X509_get_signature_info(certificate, &hash, NULL, NULL, NULL);

	const EVP_MD *kind =
		hash == NID_md5 || hash == NID_sha1 ? EVP_sha256() : EVP_get_digestbynid(hash);

	if (!kind || !X509_digest(certificate, kind, binding.hash, &binding.size))
		binding.size = 0;
	ERR_clear_error();
	return binding;
}
