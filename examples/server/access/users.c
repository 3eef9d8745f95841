/* users.c: looks users up, without giving away which names exist. */
#include "access/users.h"

#include <stdlib.h>

static const struct user *records_of(const struct users *users)
{
	return (const struct user *)users->records.data;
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

struct verifier users_verifier(const struct users *users, const struct digest *secret,
                               const char *name)
{
	struct verifier made_up = verifier_made_up(secret, name);
	const struct user *user = users_find(users, name);

	/* A client sees the count of iterations and the size of the salt, so copy a real user's. */
	if (users_count(users) > 0) {
		struct digest choice = hmac(secret, made_up.salt, MAX_SALT);
		const struct user *model =
			records_of(users) +
			big_endian_load((char *)choice.bytes, 4) % users_count(users);

		made_up.iterations = model->verifier.iterations;
		made_up.salt_size = model->verifier.salt_size;
	}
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
