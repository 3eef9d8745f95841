/* users.h: the users of --auth-file. They hold no pointers, so another process can copy them. */
#ifndef SERVER_USERS_H
#define SERVER_USERS_H

#include "access/verifier.h"
#include "base/limits.h"

struct user {
	char name[MAX_SQL_NAME + 1];
	unsigned line;
	struct verifier verifier;
	size_t databases, databases_end; /* offsets of those it is held to; equal if it is not */
};

struct users {
	struct buffer records;   /* each a struct user, sorted by name */
	struct buffer databases; /* names, each with its NUL */
	struct buffer shapes;    /* each struct shape that any of them has, once */
};

static inline size_t users_count(const struct users *users)
{
	return users->records.size / sizeof(struct user);
}

void users_add(struct users *users, const struct user *user);
/* Sort the records, before any search. Returns the later of two users that have the same name, or
 * NULL. */
const struct user *users_sort(struct users *users);
/* Returns NULL if there is none. */
const struct user *users_find(const struct users *users, const char *name);
/* The verifier of @name, or one that passes for it if there is no such user, in the same time. */
struct verifier users_verifier(const struct users *users, const struct digest *secret,
                               const char *name);
bool users_may_use(const struct users *users, const char *name, const char *database);

#endif
