/* number.c: strtoull() and strtod(), with the checks that they leave to their caller. */
#include "common/number.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/clock.h"
#include "common/macros.h"

/* Return what follows the number that starts @text, or NULL if there is none or it is too large. */
static const char *parse_digits(const char *text, int base, uint64_t *value)
{
	char *rest;

	errno = 0;
	*value = strtoull(text, &rest, base);
	/* strtoull() takes a minus sign, and wraps the number around. */
	return errno || rest == text || memchr(text, '-', rest - text) ? NULL : rest;
}

bool parse_decimal(const char *text, uint64_t *value)
{
	const char *rest = parse_digits(text, 10, value);

	return rest && !*rest;
}

bool parse_octal(const char *text, uint64_t *value)
{
	const char *rest = parse_digits(text, 8, value);

	return rest && !*rest;
}

bool parse_size(const char *text, uint64_t *bytes)
{
	static const struct {
		const char *name;
		int shift;
	} units[] = {{"", 0},    {"B", 0},    {"K", 10}, {"KB", 10}, {"KiB", 10}, {"M", 20},
	             {"MB", 20}, {"MiB", 20}, {"G", 30}, {"GB", 30}, {"GiB", 30}};
	const char *unit = parse_digits(text, 10, bytes);

	if (!unit)
		return false;
	unit += strspn(unit, " ");
	for (size_t i = 0; i < COUNT(units); i++) {
		if (strcasecmp(unit, units[i].name) == 0 &&
		    *bytes <= UINT64_MAX >> units[i].shift) {
			*bytes <<= units[i].shift;
			return true;
		}
	}
	return false;
}

bool parse_duration(const char *text, int64_t *nanoseconds)
{
	char *unit;
	double seconds = strtod(text, &unit);
	bool in_range = seconds >= 0 && seconds <= MAX_SECONDS; /* which "nan" is not */

	if (unit == text || !in_range || (*unit && strcasecmp(unit, "s") != 0))
		return false;
	/* Rounded, since a fraction such as 0.001 may be a little less as a double. */
	*nanoseconds = (int64_t)(seconds * SECOND + 0.5); /* NOLINT(bugprone-incorrect-roundings) */
	return true;
}
