/*
 * fuzz_sql.c: any text parses or fails with a valid message, and the parser always moves on. The
 * same text is read as an array and as JSON, and what is printed for it must read back unchanged.
 */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/limits.h"
#include "base/utf8.h"
#include "parse/parser.h"
#include "wire/json.h"
#include "wire/values.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require_text(const char *text, size_t most)
{
	if (text && (strlen(text) > most || utf8_span(text, strlen(text)) != strlen(text)))
		abort();
}

static void check_notice(void *context, const struct error *notice)
{
	(void)context;
	require_text(notice->message, SIZE_MAX);
}

static void require_same(const char *a, const char *b)
{
	if (strcmp(a, b) != 0)
		abort();
}

static void check_value(uint32_t type, const char *value, struct arena *arena)
{
	struct buffer field = {0};
	struct error error;

	if (!value_from_text(type, &value, arena, &error)) {
		require_text(error.message, SIZE_MAX);
		return;
	}
	require_text(value, MAX_COMPOUND);
	for (int binary = 0; binary <= 1; binary++) {
		const char *again;

		field.size = 0;
		put_value(&field, type, binary, value);
		if (!value_from_wire(type, binary, field.data + 4, field.size - 4, &again, arena,
		                     &error))
			abort();
		require_same(again, value);
	}
	buffer_free(&field);
}

/* Each element of a JSON array is text, and is JSON itself unless it was decoded. */
static void check_json_elements(const char *text, bool as_text, struct arena *arena)
{
	struct list elements = {0};
	struct error error;

	if (!json_elements(text, as_text, &elements, arena, &error))
		return;
	for (size_t i = 0; i < elements.count; i++) {
		require_text(elements.items[i], strlen(text));
		if (!as_text && !json_walk(elements.items[i], NULL, NULL, &error))
			abort();
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* The protocol lets only valid text through. An exact allocation shows any overrun. */
	char *text = strndup((const char *)data, utf8_span((const char *)data, size));
	struct arena arena = {0};
	struct error error = {0};
	struct lexer lexer = {.source = text,
	                      .at = text,
	                      .arena = &arena,
	                      .error = &error,
	                      .notice = check_notice};
	struct statement statement;

	for (const char *before = text; *before && parse_statement(&lexer, &statement);
	     before = lexer.at) {
		if (lexer.at <= before)
			abort();
		require_text(statement.name, statement.kind == SQL_SHOW ? SIZE_MAX : MAX_SQL_NAME);
		require_text(statement.payload, SIZE_MAX);
		arena_reset(&arena);
	}
	if (lexer.failed && (!error.code || !*error.message))
		abort();
	check_value(type_array(TYPE_TEXT), text, &arena);
	check_value(type_array(TYPE_INT4), text, &arena);
	check_value(TYPE_JSON, text, &arena);
	check_value(TYPE_JSONB, text, &arena);
	check_json_elements(text, false, &arena);
	check_json_elements(text, true, &arena);
	arena_free(&arena);
	free(text);
	return 0;
}
