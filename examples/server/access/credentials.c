/* credentials.c: reads the files, and refuses a secret that others could read or change. */
#include "access/credentials.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "access/auth_file.h"
#include "access/local_users.h"
#include "common/fds.h"
#include "common/log.h"

enum {
	MAX_FILE = 4 * MIB
};

enum secrecy {
	PUBLIC,
	SECRET
};

#define PARTS_OF(c)                                                                                \
	{                                                                                          \
		&(c)->uids, &(c)->gids, &(c)->users.records, &(c)->users.databases,                \
			&(c)->users.shapes, &(c)->chain, &(c)->key                                 \
	}

static const char *check_secrecy(const struct stat *status)
{
	/* Root can give a server that is not root a file only through a group. */
	mode_t shared = status->st_uid == geteuid() ? 0 : S_IRGRP;

	if (status->st_uid != geteuid() && status->st_uid != 0)
		return "it must belong to the server's user or to root";
	if (status->st_mode & (S_IRWXG | S_IRWXO) & ~shared)
		return shared ? "others can read or write it: chmod it to 640"
		              : "others can read or write it: chmod it to 600";
	return NULL;
}

/* Returns NULL, or why it cannot be used. */
static const char *read_all(int fd, enum secrecy secrecy, struct buffer *text)
{
	struct stat status;
	const char *why;

	if (fd < 0 || fstat(fd, &status) < 0)
		return strerror(errno);
	if (!S_ISREG(status.st_mode))
		return "it is not a regular file";
	if (secrecy == SECRET && (why = check_secrecy(&status)))
		return why;
	if (status.st_size > MAX_FILE)
		return "it is larger than 4 MiB";

	ssize_t size = read(fd, buffer_reserve(text, status.st_size + 1), status.st_size + 1);

	if (size < 0)
		return strerror(errno);
	text->size = size;
	return size == status.st_size ? NULL : "it changed while it was read";
}

static bool read_file(const char *option, const char *path, enum secrecy secrecy,
                      struct buffer *text)
{
	/* Opening a FIFO would otherwise wait for a writer. */
	int fd = open(path, O_RDONLY | O_NONBLOCK);
	const char *why = read_all(fd, secrecy, text);

	if (why)
		log_line("%s: cannot use %s: %s", option, path, why);
	close_fd(&fd);
	return !why;
}

static bool load_users(struct users *users, const char *path, const struct digest *secret)
{
	struct buffer text = {0};
	bool ok = read_file("--auth-file", path, SECRET, &text);
	unsigned line = 0;
	const char *why = ok ? auth_file_parse(text.data, text.size, secret, users, &line) : NULL;

	if (why)
		log_line("--auth-file: %s, line %u: %s", path, line, why);
	wipe(&text);
	return ok && !why;
}

/*
 * If salts changed at a restart, the names that kept theirs would show as real ones. The TLS key is
 * the only lasting secret that will do: a salt made from passwords could be used to guess them.
 */
bool credentials_make_secret(const struct config *config, struct digest *secret)
{
	static const struct digest label = {"nudge-server salts"};
	struct buffer key = {0};
	bool ok = !config->tls_key || read_file("--tls-key", config->tls_key, SECRET, &key);

	*secret = key.size > 0 ? hmac(&label, key.data, key.size) : random_digest();
	wipe(&key);
	return ok;
}

bool credentials_load(struct credentials *credentials, const struct config *config,
                      const struct digest *secret)
{
	if (!find_local_users(config, &credentials->uids, &credentials->gids))
		return false;
	if (config->auth_file && !load_users(&credentials->users, config->auth_file, secret))
		return false;
	return !config->tls_cert ||
	       (read_file("--tls-cert", config->tls_cert, PUBLIC, &credentials->chain) &&
	        read_file("--tls-key", config->tls_key, SECRET, &credentials->key));
}

void credentials_free(struct credentials *credentials)
{
	struct buffer *parts[] = PARTS_OF(credentials);

	for (size_t i = 0; i < COUNT(parts); i++)
		wipe(parts[i]);
}

void credentials_pack(const struct credentials *credentials, struct buffer *to)
{
	const struct buffer *parts[] = PARTS_OF(credentials);

	for (size_t i = 0; i < COUNT(parts); i++) {
		buffer_append_number(to, parts[i]->size, 4);
		buffer_append(to, parts[i]->data, parts[i]->size);
	}
}

void credentials_unpack(struct credentials *credentials, const char *from)
{
	struct buffer *parts[] = PARTS_OF(credentials);

	for (size_t i = 0; i < COUNT(parts); i++) {
		size_t size = big_endian_load(from, 4);

		buffer_append(parts[i], from + 4, size);
		from += 4 + size;
	}
}
