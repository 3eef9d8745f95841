/* escape.h: any bytes as printable ASCII, which can neither end a line nor steer a terminal. */
#ifndef COMMON_ESCAPE_H
#define COMMON_ESCAPE_H

#include <stddef.h>

/* The most that one byte becomes, as in \xff. */
enum {
	ESCAPED_BYTE = 4
};

/* Each of these writes at @to, adds no NUL, and returns the end of what it wrote. */

/* Copy printable ASCII, and write every other byte as \xNN. */
char *escape_ascii(char *to, const char *text, size_t size);
/* Write each byte as two hexadecimal digits. */
char *escape_hex(char *to, const char *data, size_t size);

#endif
