/* fuzz_sql.c: any text parses or fails with a valid message, and the parser always moves on. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/limits.h"
#include "base/utf8.h"
#include "parse/parser.h"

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
	arena_free(&arena);
	free(text);
	return 0;
}
