/*
 * auth_file.c: a line is "NAME" "PASSWORD", and then perhaps databases "NAME"... PgBouncer ignores
 * what follows the password. Here that would let a slip of the pen open every database.
 */
#include "access/auth_file.h"

#include <strings.h>

#include "base/utf8.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
	MAX_USERS = 20000,
	MD5_HASH_SIZE = 35,
};

/* A function that returns text has failed, and the text says why. */
struct parser {
	const char *at, *end; /* of the line */
	struct buffer field;  /* the latest quoted text, with a NUL that its size leaves out */
	const struct digest *secret;
	struct users *users;
};

static bool take(struct parser *parser, const char *word)
{
	size_t size = strlen(word);

	if ((size_t)(parser->end - parser->at) < size || strncasecmp(parser->at, word, size) != 0)
		return false;
	parser->at += size;
	return true;
}

/* Skip blanks, and return whether anything but a comment follows. */
static bool more(struct parser *parser)
{
	while (take(parser, " ") || take(parser, "\t"))
		continue;
	return parser->at < parser->end && *parser->at != ';' && *parser->at != '#';
}

static const char *read_field(struct parser *parser, const char *if_missing)
{
	struct buffer *field = &parser->field;

	if (!more(parser) || !take(parser, "\""))
		return if_missing;
	for (field->size = 0; parser->at < parser->end;) {
		if (take(parser, "\"\"")) {
			buffer_append(field, "\"", 1);
		} else if (take(parser, "\"")) {
			*buffer_reserve(field, 1) = '\0';
			return NULL;
		} else {
			buffer_append(field, parser->at++, 1);
		}
	}
	return "a closing double quote is missing";
}

static const char *read_name(struct parser *parser, const char *if_missing)
{
	const char *why = read_field(parser, if_missing);

	if (!why && (parser->field.size == 0 || parser->field.size > MAX_SQL_NAME))
		return "a name must have from 1 to 63 bytes";
	return why;
}

/* A verifier that was pasted badly must not be taken for a password. */
static bool is_meant_as_verifier(const char *text)
{
	const char *start = text + strspn(text, " \t");

	return strncasecmp(start, VERIFIER_PREFIX, strlen(VERIFIER_PREFIX)) == 0;
}

static const char *read_password(struct parser *parser, struct user *user)
{
	const char *why = read_field(parser, "expected a password in double quotes after the name");
	const char *text = parser->field.data;

	if (why)
		return why;
	if (!*text)
		return "the password is empty";
	if (parser->field.size == MD5_HASH_SIZE && strncmp(text, "md5", 3) == 0 &&
	    strspn(text + 3, "0123456789abcdef") == MD5_HASH_SIZE - 3)
		return "an MD5 hash cannot be used: give the password or its SCRAM verifier";
	if (is_meant_as_verifier(text))
		return verifier_parse(&user->verifier, text)
		               ? NULL
		               : "expected exactly " VERIFIER_PREFIX
		                 "ITERATIONS:SALT$STOREDKEY:SERVERKEY";
	user->verifier = verifier_made_up(parser->secret, user->name, USUAL_SHAPE);
	verifier_set_password(&user->verifier, text);
	return NULL;
}

static const char *read_databases(struct parser *parser)
{
	/* Scripts that write PgBouncer's file often add an empty third field. */
	if (more(parser))
		take(parser, "\"\"");
	if (!more(parser))
		return NULL;
	if (!take(parser, "databases"))
		return "only databases \"NAME\"... or a comment may follow the password";
	do {
		const char *why = read_name(parser, "expected a database's name in double quotes");

		if (why)
			return why;
		buffer_append(&parser->users->databases, parser->field.data,
		              parser->field.size + 1);
	} while (more(parser));
	return NULL;
}

static const char *read_line(struct parser *parser, unsigned line)
{
	struct users *users = parser->users;
	struct user user = {.line = line, .databases = users->databases.size};
	size_t size = parser->end - parser->at;
	const char *why;

	if (utf8_span(parser->at, size) < size)
		return "this is not UTF-8 text";
	if (memchr(parser->at, '\r', size))
		return "a line must end in LF or CRLF, and this one has a CR alone";
	if (!more(parser))
		return NULL;
	if (users_count(users) == MAX_USERS)
		return "there can be at most 20000 users";
	if ((why = read_name(parser, "expected a user's name in double quotes")))
		return why;
	memcpy(user.name, parser->field.data, parser->field.size);
	if ((why = read_password(parser, &user)) || (why = read_databases(parser)))
		return why;
	user.databases_end = users->databases.size;
	users_add(users, &user);
	return NULL;
}

const char *auth_file_parse(const char *text, size_t size, const struct digest *secret,
                            struct users *users, unsigned *line)
{
	const char *end = text + size, *why = NULL;
	struct parser parser = {.at = text, .end = end, .secret = secret, .users = users};

	take(&parser, BYTE_ORDER_MARK);
	for (*line = 0; !why && parser.at < end;) {
		const char *newline = memchr(parser.at, '\n', end - parser.at);

		parser.end = newline ? newline : end;
		if (parser.end > parser.at && parser.end[-1] == '\r')
			parser.end--;
		why = read_line(&parser, ++*line);
		parser.at = newline ? newline + 1 : end;
	}
	wipe(&parser.field);

	const struct user *repeated = why ? NULL : users_sort(users);

	if (!repeated)
		return why;
	*line = repeated->line;
	return "an earlier line has the same user";
}
