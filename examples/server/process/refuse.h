/* refuse.h: turning clients away when there is no room for them. */
#ifndef SERVER_REFUSE_H
#define SERVER_REFUSE_H

#include <stdbool.h>

/* Whether @fd is among the last few that this process may open, which are kept for refusals. */
bool nearly_out_of_files(int fd);
/* Whether this process can open one more file. An fd that is passed to it otherwise is lost. */
bool has_free_file(void);
/* Tell the client at @fd that there are too many, and log it. The caller closes @fd. */
void turn_away(int fd, const char *why);

#endif
