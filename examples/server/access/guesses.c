/*
 * guesses.c: a tally is the time at which all its wrong passwords will have been forgiven. A secret
 * hash chooses it, so nobody can aim at another's, and two that share one by chance only wait more.
 */
#include "access/guesses.h"

#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/limits.h"
#include "common/clock.h"

enum {
	FREE_GUESSES = 5,
	TALLIES = 1 << 16,
};

#define TIME_TO_FORGIVE SECOND /* one wrong password */

struct tally {
	_Alignas(8) _Atomic int64_t forgiven_at;
};

struct guesses {
	struct tally tallies[TALLIES];
};

struct guesses *guesses_create(void)
{
	struct guesses *guesses =
		mmap(NULL, sizeof *guesses, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANON, -1, 0);

	return guesses == MAP_FAILED ? NULL : guesses;
}

struct tally *guesses_find(struct guesses *guesses, const struct digest *secret,
                           const struct peer *peer, const char *user)
{
	char key[ORIGIN_SIZE + MAX_SQL_NAME + 1] = "";

	peer_origin(peer, key);
	snprintf(key + ORIGIN_SIZE, MAX_SQL_NAME + 1, "%s", user);

	struct digest hash = hmac(secret, key, sizeof key);

	return &guesses->tallies[big_endian_load((char *)hash.bytes, 4) % TALLIES];
}

bool tally_must_wait(const struct tally *tally)
{
	return tally->forgiven_at - now() > (FREE_GUESSES - 1) * TIME_TO_FORGIVE;
}

/* The tally is capped, so that the real user is not kept waiting once the guessing has stopped. */
void tally_add_wrong(struct tally *tally)
{
	int64_t time = now(), most = time + FREE_GUESSES * TIME_TO_FORGIVE;
	int64_t old = tally->forgiven_at, next;

	do {
		next = (old > time ? old : time) + TIME_TO_FORGIVE;
	} while (!atomic_compare_exchange_weak(&tally->forgiven_at, &old,
	                                       next < most ? next : most));
}
