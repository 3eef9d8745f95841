/*
 * fuzz_users.c: any bytes as --auth-file. Either a line that exists is named, or every user can be
 * found again and may use the databases that it is held to.
 */
#include <stdint.h>
#include <stdlib.h>

#include "access/auth_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool truth)
{
	if (!truth)
		abort();
}

static void check_user(const struct users *users, const struct user *user)
{
	bool held = user->databases < user->databases_end;

	require(*user->name && users_find(users, user->name) == user);
	require(user->verifier.shape.salt_size > 0 && user->verifier.shape.salt_size <= MAX_SALT);
	require(users_may_use(users, user->name, "") == !held);
	require(!held || users_may_use(users, user->name, users->databases.data + user->databases));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct users users = {0};
	struct digest secret = {0};
	unsigned line, lines = 1;

	for (size_t i = 0; i < size; i++)
		lines += data[i] == '\n';
	if (auth_file_parse((const char *)data, size, &secret, &users, &line))
		require(line >= 1 && line <= lines);
	else
		for (size_t i = 0; i < users_count(&users); i++)
			check_user(&users, (const struct user *)users.records.data + i);
	buffer_free(&users.records);
	buffer_free(&users.databases);
	buffer_free(&users.shapes);
	return 0;
}
