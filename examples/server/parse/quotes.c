/*
 * quotes.c: decodes quoted strings and names. No escape is shorter than what it stands for, so the
 * decoded text always fits in the size of its source.
 */
#include "parse/quotes.h"

#include <ctype.h>
#include <string.h>

#include "base/utf8.h"
#include "wire/reader.h"
#include "wire/values.h"

/* A string goes on after white space that has a newline in it. Returns the next opening quote. */
static const char *continuation(const char *at)
{
	bool newline = false;

	for (;;) {
		if (at[0] == '-' && at[1] == '-')
			at += strcspn(at, "\r\n");
		if (!isspace((unsigned char)*at))
			return newline && *at == '\'' ? at : NULL;
		newline = newline || *at == '\n' || *at == '\r';
		at++;
	}
}

/* How many bytes at @at stand for themselves, inside the quotes that @open starts. */
static size_t plain_span(const char *at, const char *open, bool backslashes)
{
	return strcspn(at, (char[]){*open, backslashes ? '\\' : '\0', '\0'});
}

/* The closing quote of the part that @open starts, or the end of the source. */
static const char *closing_quote(const char *open, bool backslashes)
{
	for (const char *at = open + 1;; at += 2) {
		at += plain_span(at, open, backslashes);
		if (!*at || (*at == *open && at[1] != *open))
			return at;
		if (!at[1])
			return at + 1;
	}
}

/* Read up to @most digits, and return how many there were. */
static size_t scan_digits(const char *at, size_t most, unsigned base, uint32_t *value)
{
	size_t count = 0;

	for (*value = 0; count < most && digit_value(at[count]) < base; count++)
		*value = *value * base + digit_value(at[count]);
	return count;
}

struct decoder {
	struct lexer *lexer;
	char *to;
	/* The first half of a surrogate pair, which the second must follow at once; or 0. */
	uint32_t high;
};

/* Fail if half of a surrogate pair still waits for the other. */
static void expect_no_half(struct decoder *decoder)
{
	if (decoder->high)
		lexer_fail(decoder->lexer, SYNTAX_ERROR, "invalid Unicode surrogate pair");
}

static void put_byte(struct decoder *decoder, char byte)
{
	expect_no_half(decoder);
	*decoder->to++ = byte;
}

static void put_character(struct decoder *decoder, uint32_t code)
{
	bool low = code >= 0xdc00 && code <= 0xdfff;

	if (low != (decoder->high != 0)) {
		lexer_fail(decoder->lexer, SYNTAX_ERROR, "invalid Unicode surrogate pair");
	} else if (code == 0 || code > 0x10ffff) {
		lexer_fail(decoder->lexer, SYNTAX_ERROR, "invalid Unicode escape value");
	} else if (code >= 0xd800 && code <= 0xdbff) {
		decoder->high = code;
	} else {
		if (low)
			code = 0x10000 + ((decoder->high & 0x3ff) << 10) + (code & 0x3ff);
		decoder->to = utf8_put(decoder->to, code);
		decoder->high = 0;
	}
}

/* Decode the escape that follows a backslash, and return its end. */
static const char *unescape(struct decoder *decoder, const char *at)
{
	static const char letters[] = "bfnrtv", controls[] = "\b\f\n\r\t\v";
	uint32_t value;
	size_t size;

	if (*at == 'u' || *at == 'U') {
		size_t wanted = *at == 'u' ? 4 : 8;

		size = scan_digits(at + 1, wanted, 16, &value);
		if (size < wanted)
			lexer_fail(decoder->lexer, INVALID_ESCAPE, "invalid Unicode escape");
		put_character(decoder, value);
		return at + 1 + size;
	}
	if (*at == 'x' && isxdigit((unsigned char)at[1]))
		size = 1 + scan_digits(at + 1, 2, 16, &value);
	else
		size = scan_digits(at, 3, 8, &value);
	if (size == 0) {
		const char *letter = strchr(letters, *at);

		value = (unsigned char)(letter ? controls[letter - letters] : *at);
		size = 1;
	}
	put_byte(decoder, (char)value);
	return at + size;
}

static void decode_part(struct decoder *decoder, const char *open, const char *close,
                        bool backslashes)
{
	for (const char *at = open + 1; at < close;) {
		size_t plain = plain_span(at, open, backslashes);

		if (plain > 0) {
			expect_no_half(decoder);
			memcpy(decoder->to, at, plain);
			decoder->to += plain;
			at += plain;
		} else if (*at == '\\' && at + 1 < close) {
			at = unescape(decoder, at + 1);
		} else { /* a doubled quote, or a backslash that ends the source */
			put_byte(decoder, *at);
			at += *at == *open ? 2 : 1;
		}
	}
	expect_no_half(decoder);
}

static const char *next_part(const char *close)
{
	return *close == '\'' ? continuation(close + 1) : NULL;
}

char *unquote(struct lexer *lexer, const char *open, bool backslashes)
{
	const char *close = closing_quote(open, backslashes);

	for (const char *part; (part = next_part(close));)
		close = closing_quote(part, backslashes);
	lexer->at = *close ? close + 1 : close;

	char *text = arena_allocate(lexer->arena, close - open);
	struct decoder decoder = {.lexer = lexer, .to = text};
	const char *part = open;

	do {
		close = closing_quote(part, backslashes);
		decode_part(&decoder, part, close, backslashes);
	} while ((part = next_part(close)));
	if (!*close)
		lexer_fail(lexer, SYNTAX_ERROR,
		           *open == '"' ? "unterminated quoted identifier"
		                        : "unterminated quoted string");
	if (backslashes && !lexer->failed)
		lexer->failed = !check_text(text, decoder.to - text, lexer->error);
	return lexer->failed ? NULL : text;
}

void unescape_unicode(struct lexer *lexer, char *text, char escape)
{
	struct decoder decoder = {.lexer = lexer, .to = text};

	for (const char *at = text; *at && !lexer->failed;) {
		if (*at != escape || at[1] == escape) {
			size_t size = *at == escape ? 2 : 1;

			put_byte(&decoder, *at);
			at += size;
			continue;
		}

		size_t wanted = at[1] == '+' ? 6 : 4;
		uint32_t value;

		at += at[1] == '+' ? 2 : 1;
		if (scan_digits(at, wanted, 16, &value) < wanted) {
			lexer_fail(lexer, SYNTAX_ERROR, "invalid Unicode escape");
			return;
		}
		put_character(&decoder, value);
		at += wanted;
	}
	put_byte(&decoder, '\0');
}
