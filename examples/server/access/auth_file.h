/* auth_file.h: the text of --auth-file, in PgBouncer's format. */
#ifndef SERVER_AUTH_FILE_H
#define SERVER_AUTH_FILE_H

#include "access/users.h"

/*
 * Fill the empty @users from @text. @secret salts the passwords. Returns NULL, or what is wrong at
 * *@line, in words that show nothing of the file. Either way, the caller frees @users.
 */
const char *auth_file_parse(const char *text, size_t size, const struct digest *secret,
                            struct users *users, unsigned *line);

#endif
