/* privacy.c: a bus is its owner's alone, unless the caller asks to share it. */
#include "support/api.h"

#include <sys/stat.h>

#define ROOT 0
#define ALICE 60001
#define MALLORY 60002
#define GROUP 60010
#define OTHER_GROUP 60011

#define SHARED_BY(gid) .mode = 0660, .flags = NUDGE_BUS_GROUP, .group = (gid)

/* The working directory becomes one like /tmp or /dev/shm. */
static void enter_public_directory(void)
{
	need_root();
	replace_bus(NULL);
	umask(0);
	OK(chmod(".", 01777));
}

static int open_as(uid_t user, const char *path, const struct nudge_bus_options *options)
{
	int *result = shared_memory(sizeof *result);
	struct peer peer;

	if (spawn(&peer)) {
		if (user != ROOT)
			become_user(user, GROUP);
		*result = nudge_bus_open(path, options, &bus);
		if (*result == 0)
			carry_queues(0);
		finish();
	}
	await_exit(&peer);
	return *result;
}

static void make_directory(const char *path, uid_t owner, mode_t mode)
{
	OK(mkdir(path, mode) | chown(path, owner, owner));
}

static void make_link(const char *target, const char *path, uid_t owner)
{
	OK(symlink(target, path) | lchown(path, owner, owner));
}

/* Each of these sets a trap for @victim, and returns the path that leads into it. */

static const char *bus_open_to_all(uid_t victim)
{
	(void)victim;
	OK(open_as(MALLORY, "bus", BUS_OPTIONS(.mode = 0666)));
	return "bus";
}

static const char *bus_of_a_common_group(uid_t victim)
{
	(void)victim;
	OK(open_as(MALLORY, "bus", BUS_OPTIONS(SHARED_BY(GROUP))));
	return "bus";
}

static const char *private_bus(uid_t victim)
{
	(void)victim;
	OK(open_as(MALLORY, "bus", NULL));
	return "bus";
}

static const char *empty_directory(uid_t victim)
{
	(void)victim;
	make_directory("bus", MALLORY, 0777);
	return "bus";
}

static const char *segment_in_the_victims_directory(uid_t victim)
{
	make_directory("bus", victim, 0777);
	return bus_open_to_all(victim);
}

static const char *segment_in_roots_directory(uid_t victim)
{
	make_directory("bus", ROOT, 01777);
	return bus_open_to_all(victim);
}

static const char *link_to_a_bus(uid_t victim)
{
	make_link(bus_open_to_all(victim), "link", MALLORY);
	return "link";
}

static const char *victims_link_to_a_bus(uid_t victim)
{
	make_link(bus_open_to_all(victim), "link", victim);
	return "link";
}

/* The victim owns this one, and shares it on purpose. Its private messages must not go there. */
static const char *link_to_the_victims_shared_bus(uid_t victim)
{
	OK(open_as(victim, "shared", BUS_OPTIONS(.mode = 0666)));
	make_link("shared", "link", MALLORY);
	return "link";
}

static const char *link_with_a_trailing_dot(uid_t victim)
{
	link_to_the_victims_shared_bus(victim);
	return "link/.";
}

static const char *link_behind_the_victims_own(uid_t victim)
{
	make_link(link_to_the_victims_shared_bus(victim), "own", victim);
	return "own";
}

static const char *link_on_the_way(uid_t victim)
{
	make_directory("home", victim, 0755);
	OK(open_as(victim, "home/bus", BUS_OPTIONS(.mode = 0666)));
	make_link("home", "link", MALLORY);
	return "link/bus";
}

static const char *link_in_a_directory_on_the_way(uid_t victim)
{
	OK(open_as(victim, "shared", BUS_OPTIONS(.mode = 0666)));
	make_directory("app", MALLORY, 0755);
	make_link("../shared", "app/bus", MALLORY);
	return "app/bus";
}

/* Whoever may write to a directory that is not sticky can rename what others own in it. */
static const char *victims_shared_bus_renamed(uid_t victim)
{
	make_directory("app", MALLORY, 0777);
	OK(open_as(victim, "app/shared", BUS_OPTIONS(.mode = 0666)));
	OK(rename("app/shared", "app/bus"));
	return "app/bus";
}

#define TRAP(set)                                                                                  \
	{                                                                                          \
#set, set                                                                          \
	}

static const struct {
	const char *name;
	const char *(*set)(uid_t victim);
} traps[] = {
	{"open_bus", bus_open_to_all},
	TRAP(bus_of_a_common_group),
	TRAP(private_bus),
	TRAP(empty_directory),
	TRAP(segment_in_the_victims_directory),
	TRAP(segment_in_roots_directory),
	TRAP(link_to_a_bus),
	TRAP(victims_link_to_a_bus),
	TRAP(link_to_the_victims_shared_bus),
	TRAP(link_with_a_trailing_dot),
	TRAP(link_behind_the_victims_own),
	TRAP(link_on_the_way),
	TRAP(link_in_a_directory_on_the_way),
	TRAP(victims_shared_bus_renamed),
};

static void expect_trap_refused(uid_t victim)
{
	enter_public_directory();

	const char *path = traps[row].set(victim);
	int files = count_files(path);

	EXPECT_EQ(open_as(victim, path, NULL), -EACCES);
	EXPECT_EQ(open_as(victim, path, BUS_OPTIONS(.mode = 0600)), -EACCES);
	EXPECT_EQ(count_files(path), files);
}

TEST(a_user_refuses_what_another_could_have_planted, EACH(traps))
{
	expect_trap_refused(ALICE);
}

TEST(root_refuses_what_a_user_could_have_planted, EACH(traps))
{
	expect_trap_refused(ROOT);
}

TEST(an_exclusive_creator_refuses_another_users_directory)
{
	enter_public_directory();
	EXPECT_EQ(open_as(ALICE, empty_directory(ALICE), BUS_OPTIONS(.flags = NUDGE_BUS_EXCLUSIVE)),
	          -EACCES);
	EXPECT_EQ(count_files("bus"), 0);
}

TEST(sharing_with_a_group_does_not_accept_the_bus_of_another_group)
{
	enter_public_directory();
	OK(open_as(MALLORY, "bus", BUS_OPTIONS(.mode = 0666)));
	EXPECT_EQ(open_as(ALICE, "bus", BUS_OPTIONS(SHARED_BY(GROUP))), -EACCES);
	OK(open_as(MALLORY, "theirs", BUS_OPTIONS(SHARED_BY(GROUP))));
	EXPECT_EQ(open_as(ROOT, "theirs", BUS_OPTIONS(SHARED_BY(OTHER_GROUP))), -EACCES);
}

/* Whatever anybody makes in such a directory gets its group. */
TEST(a_group_that_a_public_directory_hands_out_proves_nothing)
{
	enter_public_directory();
	OK(chown(".", ROOT, OTHER_GROUP));
	OK(chmod(".", 03777));
	empty_directory(ROOT);
	OK(chown("bus", MALLORY, OTHER_GROUP));
	EXPECT_EQ(open_as(ROOT, "bus", BUS_OPTIONS(SHARED_BY(OTHER_GROUP))), -EACCES);
}

TEST(the_refusal_says_how_to_share)
{
	EXPECT(strstr(nudge_strerror(-EACCES), "NUDGE_BUS_GROUP"));
}

TEST(another_users_bus_opens_for_whoever_asks_to_share)
{
	enter_public_directory();
	OK(open_as(MALLORY, "all", BUS_OPTIONS(.mode = 0666)));
	OK(open_as(MALLORY, "group", BUS_OPTIONS(SHARED_BY(GROUP))));
	for (int i = 0; i < 2; i++) {
		uid_t user = i ? ROOT : ALICE;

		OK(open_as(user, "all", BUS_OPTIONS(.mode = 0666)));
		OK(open_as(user, "all", BUS_OPTIONS(.flags = NUDGE_BUS_EXISTING)));
		OK(open_as(user, "group", BUS_OPTIONS(SHARED_BY(GROUP))));
		OK(open_as(user, "group", BUS_OPTIONS(.flags = NUDGE_BUS_EXISTING)));
	}
}

TEST(what_the_caller_or_root_made_opens_by_default)
{
	enter_public_directory();
	OK(open_as(ALICE, "own", NULL));
	OK(open_as(ALICE, "own", NULL));
	make_link("own", "own-link", ALICE);
	OK(open_as(ALICE, "own-link", NULL));
	make_link("own", "roots-link", ROOT); /* as /var/run is */
	OK(open_as(ALICE, "roots-link", NULL));
	OK(open_as(ROOT, "roots", BUS_OPTIONS(SHARED_BY(GROUP))));
	OK(open_as(ALICE, "roots", NULL));
	make_directory("runtime", ALICE, 0755); /* as systemd's RuntimeDirectory= is */
	OK(open_as(ALICE, "runtime", NULL));
	OK(open_as(ALICE, "runtime/../runtime/nested/", NULL));
	make_directory("closed", ROOT, 0711); /* may be passed through, but not listed */
	make_directory("closed/home", ALICE, 0700);
	OK(open_as(ALICE, "closed/home/bus", NULL));
}

TEST(a_bus_of_another_group_than_the_one_asked_for_is_refused)
{
	enter_public_directory();
	OK(open_as(ROOT, "private", NULL) | open_as(ROOT, "shared", BUS_OPTIONS(SHARED_BY(GROUP))));
	EXPECT_EQ(open_as(ROOT, "private", BUS_OPTIONS(SHARED_BY(GROUP))), -EACCES);
	EXPECT_EQ(open_as(ROOT, "shared", BUS_OPTIONS(SHARED_BY(OTHER_GROUP))), -EACCES);
	OK(open_as(ROOT, "shared", BUS_OPTIONS(SHARED_BY(GROUP))));
	OK(open_as(
		ROOT, "shared",
		BUS_OPTIONS(.flags = NUDGE_BUS_GROUP | NUDGE_BUS_EXISTING, .group = OTHER_GROUP)));
	EXPECT_EQ(open_as(ROOT, "unset", BUS_OPTIONS(SHARED_BY(UINT32_MAX))), -EINVAL);
}

/* Nobody could have planted such a path, so whoever names it has chosen to trust its owner. */
TEST(a_bus_opens_by_default_where_only_its_owner_could_have_made_it)
{
	enter_public_directory();
	make_directory("home", ROOT, 0755);
	make_directory("home/alice", ALICE, 0755);
	OK(open_as(ALICE, "home/alice/bus", BUS_OPTIONS(.mode = 0666)));
	OK(open_as(MALLORY, "home/alice/bus", NULL));
	OK(open_as(ROOT, "home/alice/bus", NULL));
}

TEST(a_default_bus_is_closed_to_other_users_whatever_they_ask)
{
	enter_public_directory();
	OK(open_as(ALICE, "bus", NULL));
	EXPECT_EQ(open_as(MALLORY, "bus", BUS_OPTIONS(.flags = NUDGE_BUS_EXISTING)), -EACCES);
	EXPECT_EQ(open_as(MALLORY, "bus", BUS_OPTIONS(.mode = 0666)), -EACCES);
}

TEST(the_limits_of_a_groups_bus_make_another_like_it)
{
	struct nudge_bus_options limits = {.size = sizeof limits};
	struct stat status;

	enter_public_directory();
	OK(nudge_bus_open("bus", BUS_OPTIONS(SHARED_BY(GROUP)), &bus));
	OK(nudge_bus_limits(bus, &limits));
	EXPECT(limits.flags == NUDGE_BUS_GROUP && limits.group == GROUP && limits.mode == 0660);
	OK(open_as(ALICE, "copy", &limits));
	OK(stat("copy/segment", &status));
	EXPECT_EQ(status.st_gid, GROUP);
}
