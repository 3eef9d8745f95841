/* error.h: what a client is told when something fails, under PostgreSQL's SQLSTATE codes. */
#ifndef SERVER_ERROR_H
#define SERVER_ERROR_H

#include <stdbool.h>
#include <stddef.h>

#include "common/macros.h"

#define NOT_SUPPORTED "0A000"
#define PROTOCOL_VIOLATION "08P01"
#define OUT_OF_RANGE "22003"
#define NULL_NOT_ALLOWED "22004"
#define INVALID_ENCODING "22021"
#define INVALID_VALUE "22023"
#define INVALID_ESCAPE "22025"
#define BAD_SUBSCRIPT "2202E"
#define INVALID_TEXT "22P02"
#define INVALID_BINARY "22P03"
#define UNTRANSLATABLE "22P05"
#define INVALID_CURSOR_STATE "24000"
#define ACTIVE_TRANSACTION "25001"
#define NO_TRANSACTION "25P01"
#define FAILED_TRANSACTION "25P02"
#define UNKNOWN_STATEMENT "26000"
#define INVALID_AUTHORIZATION "28000"
#define INVALID_PASSWORD "28P01"
#define UNKNOWN_PORTAL "34000"
#define UNKNOWN_SAVEPOINT "3B001"
#define NO_PRIVILEGE "42501"
#define SYNTAX_ERROR "42601"
#define NAME_TOO_LONG "42622"
#define AMBIGUOUS_COLUMN "42702"
#define UNKNOWN_COLUMN "42703"
#define UNKNOWN_OBJECT "42704"
#define AMBIGUOUS_FUNCTION "42725"
#define TYPE_MISMATCH "42804"
#define CANNOT_CAST "42846"
#define UNKNOWN_FUNCTION "42883"
#define UNKNOWN_TABLE "42P01"
#define UNKNOWN_PARAMETER "42P02"
#define DUPLICATE_PORTAL "42P03"
#define DUPLICATE_STATEMENT "42P05"
#define AMBIGUOUS_PARAMETER "42P08"
#define BAD_COLUMN_REFERENCE "42P10"
#define INDETERMINATE_TYPE "42P18"
#define TOO_MANY_CONNECTIONS "53300"
#define LIMIT_EXCEEDED "54000"
#define TOO_COMPLEX "54001"
#define TOO_MANY_COLUMNS "54011"
#define TOO_MANY_ARGUMENTS "54023"
#define WRONG_STATE "55000"
#define CANNOT_CHANGE "55P02"
#define CANCELLED "57014"
#define SHUTDOWN "57P01"
#define SYSTEM_ERROR "58000"
#define INTERNAL_ERROR "XX000"

struct error {
	const char *code;
	size_t position;  /* in the query, in characters from 1; or 0 */
	const char *hint; /* a constant, or NULL */
	char message[400];
};

/* This clears `position` and `hint`, so set those after it. @code must be a constant. */
void error_set(struct error *error, const char *code, const char *format, ...) PRINTF_LIKE(3);

/* Functions that can fail return false, having said why with `return fail(error, ...)`. */
#define fail(...) (error_set(__VA_ARGS__), false)

/* A refusal for lack of room starts as PostgreSQL's does, and goes on with the cause. */
#define TOO_MANY_CLIENTS "sorry, too many clients already: "
#define TOO_MANY_STRANGERS "too many have yet to log in"
#define OUT_OF_FILES "too many open files"

/* Ends the message for any SQL that is left out. */
#define NOT_A_DATABASE                                                                             \
	"nudge-server is not a database: it runs only LISTEN, UNLISTEN, NOTIFY, "                  \
	"SELECT pg_notify() and the transaction and session commands around them"

#endif
