/*
 * conninfo.c: keeps passwords out of the log. libpq and the server never print a password that they
 * know for one. But they do quote a string that does not parse, and a host, port or user that a
 * slip has put a password in. Such strings are refused here, in words that repeat nothing of them.
 */
#include "postgres/conninfo.h"

#include <libpq-fe.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "common/log.h"

static _Noreturn void refuse(const char *cause)
{
	die(EXIT_USAGE, "--postgres needs 'KEY=VALUE ...' or postgresql://USER@HOST/DATABASE: %s",
	    cause);
}

/* libpq ends the credentials at the first @, or finds none if a / comes before it. */
static void check_uri(const char *uri)
{
	const char *start = strstr(uri, "://") + 3, *at = strchr(start, '@');

	if (at && (strchr(at + 1, '@') || start + strcspn(start, "/?") < at))
		refuse("it has a stray @, / or ?; write those as %40, %2F and %3F");
}

static void check_value(const PQconninfoOption *option)
{
	const char *value = option->val;

	if (*option->dispchar == '*')
		return;
	/* An empty value takes in the next word, and a wrong separator does too. */
	if (strcasestr(value, "password=") || strcasestr(value, "pwd=") || strstr(value, "://"))
		die(EXIT_USAGE,
		    "in --postgres, the value of %s runs into another setting; "
		    "separate settings by spaces, and write an empty value as ''",
		    option->keyword);
	if (strcmp(option->keyword, "port") == 0 && value[strspn(value, "0123456789, ")])
		refuse("its port is not a number");
}

/*
 * FNV-1a, with the NUL as a separator. The hash goes into the member's name, by which a bridge
 * knows its twin. So it has no key, and must be the same in every release that can share a bus.
 */
static uint64_t hash_text(uint64_t hash, const char *text)
{
	do
		hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
	while (*text++);
	return hash;
}

static bool names_the_database(const char *keyword)
{
	static const char *const keywords[] = {"service", "host", "hostaddr", "port", "dbname"};

	for (size_t i = 0; i < COUNT(keywords); i++)
		if (strcmp(keyword, keywords[i]) == 0)
			return true;
	return false;
}

uint64_t conninfo_check(const char *conninfo, const char *salt)
{
	PQconninfoOption *options = PQconninfoParse(conninfo, NULL);
	uint64_t hash = hash_text(UINT64_C(0xcbf29ce484222325), salt);

	if (!options)
		refuse("it has an unknown key, a word without =, an open quote or a bad % escape");
	if (strstr(conninfo, "postgres://") == conninfo ||
	    strstr(conninfo, "postgresql://") == conninfo)
		check_uri(conninfo);
	for (const PQconninfoOption *option = options; option->keyword; option++) {
		if (option->val)
			check_value(option);
		if (names_the_database(option->keyword)) {
			const char *value = option->val;

			if (!value && option->envvar)
				value = getenv(option->envvar);
			hash = hash_text(hash, value ? value : "");
		}
	}
	PQconninfoFree(options);
	return hash;
}
