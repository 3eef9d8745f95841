/* keywords.c: the lists of keywords. Each must stay in strcmp() order, for bsearch(). */
#include "parse/keywords.h"

#include <stdlib.h>
#include <string.h>

#include "common/macros.h"

static int compare(const void *word, const void *item)
{
	return strcmp(word, *(const char *const *)item);
}

#define AMONG(word, list) (bsearch(word, list, COUNT(list), sizeof *(list), compare) != NULL)

bool is_reserved(const char *word)
{
	static const char *const words[] = {"all",          "analyse",
	                                    "analyze",      "and",
	                                    "any",          "array",
	                                    "as",           "asc",
	                                    "asymmetric",   "both",
	                                    "case",         "cast",
	                                    "check",        "collate",
	                                    "column",       "constraint",
	                                    "create",       "current_catalog",
	                                    "current_date", "current_role",
	                                    "current_time", "current_timestamp",
	                                    "current_user", "default",
	                                    "deferrable",   "desc",
	                                    "distinct",     "do",
	                                    "else",         "end",
	                                    "except",       "false",
	                                    "fetch",        "for",
	                                    "foreign",      "from",
	                                    "grant",        "group",
	                                    "having",       "in",
	                                    "initially",    "intersect",
	                                    "into",         "lateral",
	                                    "leading",      "limit",
	                                    "localtime",    "localtimestamp",
	                                    "not",          "null",
	                                    "offset",       "on",
	                                    "only",         "or",
	                                    "order",        "placing",
	                                    "primary",      "references",
	                                    "returning",    "select",
	                                    "session_user", "some",
	                                    "symmetric",    "system_user",
	                                    "table",        "then",
	                                    "to",           "trailing",
	                                    "true",         "union",
	                                    "unique",       "user",
	                                    "using",        "variadic",
	                                    "when",         "where",
	                                    "window",       "with"};

	return AMONG(word, words);
}

bool is_function_word(const char *word)
{
	static const char *const words[] = {
		"authorization", "binary", "collation", "concurrently", "cross",   "current_schema",
		"freeze",        "full",   "ilike",     "inner",        "is",      "isnull",
		"join",          "left",   "like",      "natural",      "notnull", "outer",
		"overlaps",      "right",  "similar",   "tablesample",  "verbose"};

	return AMONG(word, words);
}

bool needs_as(const char *word)
{
	static const char *const words[] = {
		"array",  "as",      "char",     "character", "create",    "day",
		"except", "fetch",   "filter",   "for",       "from",      "grant",
		"group",  "having",  "hour",     "intersect", "into",      "isnull",
		"limit",  "minute",  "month",    "notnull",   "offset",    "on",
		"order",  "over",    "overlaps", "precision", "returning", "second",
		"to",     "union",   "varying",  "where",     "window",    "with",
		"within", "without", "year"};

	return AMONG(word, words);
}

bool is_database_command(const char *word)
{
	static const char *const words[] = {
		"alter",    "analyse", "analyze",  "call",     "checkpoint", "cluster", "comment",
		"copy",     "create",  "declare",  "delete",   "do",         "drop",    "execute",
		"explain",  "fetch",   "grant",    "import",   "insert",     "load",    "lock",
		"merge",    "move",    "prepare",  "reassign", "refresh",    "reindex", "revoke",
		"security", "table",   "truncate", "update",   "vacuum",     "values"};

	return AMONG(word, words);
}

bool continues_query(const char *word)
{
	static const char *const words[] = {
		"and",   "at",      "between", "collate", "cross", "except", "fetch", "filter",
		"for",   "full",    "group",   "having",  "ilike", "in",     "inner", "intersect",
		"into",  "is",      "isnull",  "join",    "left",  "like",   "limit", "natural",
		"not",   "notnull", "offset",  "or",      "order", "over",   "right", "similar",
		"union", "where",   "window",  "with",    "within"};

	return AMONG(word, words);
}
