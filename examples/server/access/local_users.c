/*
 * local_users.c: reads the system's user database. That may wait for a directory server, so it is
 * done ahead of time, and never for a client.
 */
#include "access/local_users.h"

#include <grp.h>
#include <pwd.h>

#include "common/log.h"
#include "common/number.h"

/* As in chown(1), a name comes before a number, and a number needs no entry in the database. */
static bool parse_id(const char *text, uint64_t *id)
{
	return parse_decimal(text, id) && *id < UINT32_MAX;
}

static void add_uid(struct buffer *uids, uid_t uid)
{
	buffer_append(uids, &uid, sizeof uid);
}

static bool add_user(const char *name, struct buffer *uids)
{
	const struct passwd *user = getpwnam(name);
	uint64_t id = user ? user->pw_uid : 0;

	if (!user && !parse_id(name, &id)) {
		log_line("--allow-user: there is no user called '%s'", name);
		return false;
	}
	add_uid(uids, id);
	return true;
}

static bool add_group(const char *name, struct buffer *uids, struct buffer *gids)
{
	const struct group *group = getgrnam(name);
	const struct passwd *user;
	uint64_t id = group ? group->gr_gid : 0;

	if (!group && !parse_id(name, &id)) {
		log_line("--allow-group: there is no group called '%s'", name);
		return false;
	}

	gid_t gid = id;

	buffer_append(gids, &gid, sizeof gid);
	if (group || (group = getgrgid(gid)))
		for (char **member = group->gr_mem; *member; member++)
			if ((user = getpwnam(*member)))
				add_uid(uids, user->pw_uid);
	/* A group does not list those whose primary group it is. */
	for (setpwent(); (user = getpwent());)
		if (user->pw_gid == gid)
			add_uid(uids, user->pw_uid);
	endpwent();
	return true;
}

bool find_local_users(const struct config *config, struct buffer *uids, struct buffer *gids)
{
	for (unsigned i = 0; i < config->allowed_users.count; i++)
		if (!add_user(config->allowed_users.values[i], uids))
			return false;
	for (unsigned i = 0; i < config->allowed_groups.count; i++)
		if (!add_group(config->allowed_groups.values[i], uids, gids))
			return false;
	return true;
}
