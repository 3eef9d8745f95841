/*
 * output.h: text and JSON in which users' bytes stay data. Nothing in a name or a payload can end a
 * line or a string, or steer a terminal, and its bytes can be recovered from the output.
 */
#ifndef CTL_OUTPUT_H
#define CTL_OUTPUT_H

#include <stddef.h>

#include "common/macros.h"

/* Log a line, and return @status. */
int complain(int status, const char *format, ...) PRINTF_LIKE(2);

/* As escape_ascii(), but it leaves harmless UTF-8 alone, and writes \\, \n, \r and \t as C does. */
char *escape_text(char *to, const char *text, size_t size);
/* Print @text as escape_text() writes it. */
void print_text(const char *text, size_t size);
/* Print "key":"text", and also "key_hex" if @text is not UTF-8. */
void print_json_text(const char *key, const char *text, size_t size);

#endif
