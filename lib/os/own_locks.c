/*
 * own_locks.c: a list that only grows, and whose notes are used again, so that it is safe to walk.
 *
 * [own] A new note is released into the list's head, which a reader acquires. A digest is
 * relaxed: a prober learns of a ticket only from a slot, whose owner word was written after it.
 */
#include "os/own_locks.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "os/fork.h"

struct own_lock {
	struct own_lock *next;
	shared64 digest; /* or 0 if the note is free */
};

static struct own_lock *_Atomic notes;

/* One word, so that a reader never finds half of one lock and half of another. */
static uint64_t digest_of(struct file_id file, uint32_t ticket)
{
	const uint64_t parts[] = {file.device, file.inode, ticket, nu_fork_incarnation()};

	return XXH3_64bits(parts, sizeof parts) | 1;
}

static struct own_lock *find(uint64_t digest)
{
	struct own_lock *lock = LOAD(notes, acquire); /* [own] */

	while (lock && LOAD(lock->digest, relaxed) != digest)
		lock = lock->next;
	return lock;
}

struct own_lock *nu_own_locks_add(struct file_id file, uint32_t ticket)
{
	struct own_lock *lock = find(0);

	if (!lock) {
		lock = calloc(1, sizeof *lock);
		if (!lock)
			return NULL;
		lock->next = LOAD(notes, relaxed);
		STORE(notes, lock, release); /* [own] */
	}
	STORE(lock->digest, digest_of(file, ticket), relaxed);
	return lock;
}

void nu_own_locks_remove(struct own_lock *lock)
{
	STORE(lock->digest, 0, relaxed);
}

bool nu_own_locks_have(struct file_id file, uint32_t ticket)
{
	return find(digest_of(file, ticket)) != NULL;
}
