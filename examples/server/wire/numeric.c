/*
 * numeric.c: reads and writes decimal constants. Each is kept as a string of digits and a place for
 * the point, with as many zeros on either side as are needed.
 */
#include "wire/numeric.h"

#include <stdlib.h>
#include <string.h>

#include "wire/reply.h"

enum {
	MOST_DIGITS = 1000,
	GROUP = 4,         /* decimal digits in each 16-bit digit of the binary form */
	NEGATIVE = 0x4000, /* the sign of the binary form */
};

struct decimal {
	char digits[MOST_DIGITS];
	int count, point; /* how many digits there are, and how many come before the point */
	int first, last;  /* those that are not 0; `first` is -1 if all are */
};

/* Returns where the digits end. */
static const char *scan(const char *at, struct decimal *number)
{
	*number = (struct decimal){.point = -1, .first = -1};
	for (; *at && strchr("0123456789._", *at) && number->count < MOST_DIGITS; at++) {
		if (*at == '.')
			number->point = number->count;
		if (*at == '.' || *at == '_')
			continue;
		if (*at != '0')
			number->last = number->count;
		if (*at != '0' && number->first < 0)
			number->first = number->count;
		number->digits[number->count++] = (char)(*at - '0');
	}
	if (number->point < 0)
		number->point = number->count;
	return at;
}

static int digit(const struct decimal *number, int index)
{
	return index >= 0 && index < number->count ? number->digits[index] : 0;
}

const char *numeric_from_literal(const char *literal, bool negative, struct arena *arena)
{
	struct decimal number;
	char *end = (char *)scan(literal, &number);
	long exponent = *end == 'e' || *end == 'E' ? strtol(end + 1, &end, 10) : 0;

	if (*end || exponent < -MOST_DIGITS || exponent > MOST_DIGITS)
		return NULL;

	int point = number.point + (int)exponent,
	    stop = point > number.count ? point : number.count;
	int start = number.first >= 0 && number.first < point ? number.first : point - 1;
	char *text = arena_allocate(arena, stop - start + sizeof "-."), *to = text;

	if (stop - start > MOST_DIGITS)
		return NULL;
	if (negative && number.first >= 0)
		*to++ = '-';
	for (int i = start; i < stop; i++) {
		if (i == point)
			*to++ = '.';
		*to++ = (char)('0' + digit(&number, i));
	}
	return text;
}

/* The power of 10,000 that the digit at @index counts towards. */
static int weight_of(const struct decimal *number, int index)
{
	int power = number->point - 1 - index;

	return (power < 0 ? power - (GROUP - 1) : power) / GROUP;
}

void put_numeric(struct buffer *out, const char *value)
{
	struct decimal number;

	scan(value + (*value == '-'), &number);

	int weight = number.first < 0 ? 0 : weight_of(&number, number.first);
	int groups = number.first < 0 ? 0 : weight - weight_of(&number, number.last) + 1;

	put_integer(out, 8 + 2 * groups, 4);
	put_integer(out, groups, 2);
	put_integer(out, weight, 2);
	put_integer(out, *value == '-' ? NEGATIVE : 0, 2);
	put_integer(out, number.count - number.point, 2);
	for (int at = number.point - GROUP * (weight + 1); groups-- > 0;) {
		int group = 0;

		for (int i = 0; i < GROUP; i++)
			group = 10 * group + digit(&number, at++);
		put_integer(out, group, 2);
	}
}
