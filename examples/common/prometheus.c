/* prometheus.c: writes the lines of a metric. */
#include "common/prometheus.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>

#include "common/escape.h"
#include "common/macros.h"

static void put(struct buffer *out, const char *text)
{
	buffer_append(out, text, strlen(text));
}

void prometheus_describe(struct buffer *out, const char *name, const char *help)
{
	const char *last_word = strrchr(name, '_');
	bool counter = last_word && strcmp(last_word, "_total") == 0;
	const char *parts[] = {
		"# HELP ", name, " ", help, "\n# TYPE ", name, counter ? " counter\n" : " gauge\n"};

	for (size_t i = 0; i < COUNT(parts); i++)
		put(out, parts[i]);
}

/* A label must be UTF-8, so a byte that is not printable ASCII becomes the text \xNN. */
static void put_label(struct buffer *out, const char *text)
{
	for (; *text; text++) {
		char ascii[ESCAPED_BYTE];
		char *end = escape_ascii(ascii, text, 1);

		if (*ascii == '\\' || *ascii == '"')
			put(out, "\\");
		buffer_append(out, ascii, end - ascii);
	}
}

void prometheus_sample(struct buffer *out, const char *name, const char *label, const char *text,
                       uint64_t value)
{
	char number[32];

	put(out, name);
	if (label) {
		put(out, "{");
		put(out, label);
		put(out, "=\"");
		put_label(out, text);
		put(out, "\"}");
	}
	snprintf(number, sizeof number, " %" PRIu64 "\n", value);
	put(out, number);
}
