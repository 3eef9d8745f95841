/*
 * bulletin.h: bytes that the supervisor posts in shared memory, and that each worker copies when it
 * next needs them. Neither ever waits for the other.
 */
#ifndef SERVER_BULLETIN_H
#define SERVER_BULLETIN_H

#include <stdbool.h>

#include "common/buffer.h"

struct bulletin;

/* Children inherit it. Returns NULL and sets errno on failure. */
struct bulletin *bulletin_create(void);
/* Replace what was posted, and set *@edition, which starts as 0. False if @bytes are too many. */
bool bulletin_post(struct bulletin *bulletin, const struct buffer *bytes, unsigned *edition);
/*
 * If there is a whole edition other than *@edition, update that, fill @bytes and return true.
 * Otherwise @bytes may have part of one, which the caller must still wipe.
 */
bool bulletin_read(const struct bulletin *bulletin, struct buffer *bytes, unsigned *edition);

#endif
