/*
 * guesses.h: the recent wrong passwords of each origin for each user name, in memory that all
 * workers share. After a few of them, the next proof has to wait before it is checked. Delaying
 * only the refusal would cost a guesser nothing, since it would take silence for a no.
 */
#ifndef SERVER_GUESSES_H
#define SERVER_GUESSES_H

#include "access/crypto.h"
#include "access/peer.h"

struct guesses;
/* Those of one origin for one name. */
struct tally;

/* Children inherit it. Returns NULL and sets errno on failure. */
struct guesses *guesses_create(void);
/* It makes no difference whether @user exists. */
struct tally *guesses_find(struct guesses *guesses, const struct digest *secret,
                           const struct peer *peer, const char *user);

bool tally_must_wait(const struct tally *tally);
void tally_add_wrong(struct tally *tally);

#endif
