/* users.c: looks users up, without giving away which names exist. */
#include "access/users.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static const struct user *records_of(const struct users *users)
{
	return (const struct user *)users->records.data;
}

void users_add(struct users *users, const struct user *user)
{
	const struct shape *shape = &user->verifier.shape;

	buffer_append(&users->records, user, sizeof *user);
	for (size_t at = 0; at < users->shapes.size; at += sizeof *shape)
		if (memcmp(users->shapes.data + at, shape, sizeof *shape) == 0)
			return;
	buffer_append(&users->shapes, shape, sizeof *shape);
}

static int by_name_and_line(const void *first, const void *second)
{
	const struct user *a = first, *b = second;
	int order = strcmp(a->name, b->name);

	return order ? order : (int)a->line - (int)b->line;
}

const struct user *users_sort(struct users *users)
{
	const struct user *records = records_of(users);
	size_t count = users_count(users);

	if (count > 0)
		qsort(users->records.data, count, sizeof *records, by_name_and_line);
	for (size_t i = 1; i < count; i++)
		if (strcmp(records[i - 1].name, records[i].name) == 0)
			return &records[i];
	return NULL;
}

/* Unlike bsearch(), this takes as many steps for a name that is there as for one that is not. */
const struct user *users_find(const struct users *users, const char *name)
{
	const struct user *first = records_of(users);
	size_t count = users_count(users);

	for (; count > 1; count -= count / 2)
		if (strcmp(first[count / 2].name, name) <= 0)
			first += count / 2;
	return count > 0 && strcmp(first->name, name) == 0 ? first : NULL;
}

/*
 * A real user's shape for an unknown @name. Each name ranks the shapes in a secret order of its own
 * and takes the first, so its choice stays the same while users of those shapes come and go.
 */
static struct shape shape_for(const struct users *users, const struct digest *secret,
                              const char *name)
{
	const struct shape *shapes = (const struct shape *)users->shapes.data;
	struct digest key = hmac(secret, name, strlen(name));
	uint64_t seed = big_endian_load((char *)key.bytes, 8), best = 0;
	struct shape chosen = USUAL_SHAPE;

	for (size_t i = 0; i < users->shapes.size / sizeof *shapes; i++) {
		uint64_t rank = XXH3_64bits_withSeed(&shapes[i], sizeof *shapes, seed);

		if (rank >= best) {
			best = rank;
			chosen = shapes[i];
		}
	}
	return chosen;
}

struct verifier users_verifier(const struct users *users, const struct digest *secret,
                               const char *name)
{
	struct verifier made_up = verifier_made_up(secret, name, shape_for(users, secret, name));
	const struct user *user = users_find(users, name);

	return user ? user->verifier : made_up;
}

bool users_may_use(const struct users *users, const char *name, const char *database)
{
	const struct user *user = users_find(users, name);
	const char *names = users->databases.data;

	if (!user)
		return false;
	for (size_t at = user->databases; at < user->databases_end; at += strlen(names + at) + 1)
		if (strcmp(names + at, database) == 0)
			return true;
	return user->databases == user->databases_end;
}
