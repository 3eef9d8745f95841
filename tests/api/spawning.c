/* spawning.c: a member starts a child in a way that runs no fork hook. */
#include "support/api.h"

#include <spawn.h>
#include <sys/statfs.h>
#include <sys/syscall.h>

#define OVERLAYFS 0x794c7630

/* Each child prints a line once it runs. Until then it may still be closing fds, inside exec. */
#define SCRIPT "echo; exec sleep 600"

static char *const command[] = {"sh", "-c", SCRIPT, NULL};

static void by_posix_spawn(void)
{
	pid_t child;

	OK(posix_spawnp(&child, "sh", NULL, NULL, command, environ));
}

static void by_vfork(void)
{
	/* NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork): hosts do it */
	if (vfork() == 0) {
		execvp("sh", command);
		_exit(EXIT_FAILURE);
	}
}

static void by_system(void)
{
	OK(system("(" SCRIPT ") &"));
}

static void by_clone(void)
{
	struct statfs system;

	OK(statfs(".", &system));
	if (bus_sort == NAMED && !USE_KQUEUE && system.f_type == OVERLAYFS)
		skip("on overlayfs a lifeline needs an fd, which such a child keeps open");
	if (syscall(SYS_clone, (long)SIGCHLD, 0L, 0L, 0L, 0L) == 0) {
		EXPECT_EQ(write(STDOUT_FILENO, "\n", 1), 1);
		idle_until_killed();
	}
}

static const struct {
	const char *name;
	void (*start)(void);
} children[] = {
	{"posix_spawn", by_posix_spawn},
	{"vfork", by_vfork},
	{"system", by_system},
	{"clone", by_clone},
};

TEST(a_member_carries_on_after_starting_a_child_which_does_not_keep_it_alive, .with = EVERY_BUS,
     EACH(children))
{
	struct peer parent;
	int output[2];

	OK(pipe(output));
	if (spawn(&parent)) {
		struct nudge_member *me = join();

		pollable_fd(me);
		EXPECT_EQ(dup2(output[1], STDOUT_FILENO), STDOUT_FILENO);
		children[row].start();
		finish_when_woken(me, RELOAD);
	}
	await_asleep(&parent);
	OK(nudge_reap(bus, 0) | nudge_send(bus, parent.id, RELOAD));
	await_exit(&parent);
	await_readable(output[0]);
	EXPECT_EQ(nudge_reap(bus, 0), 1);
}
