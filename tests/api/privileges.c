/* privileges.c: a member whose process changes its user or its root directory. */
#include "support/api.h"

#include <sys/stat.h>

static const struct {
	const char *name;
	void (*drop)(void);
} drops[] = {{"setuid", become_nobody}, {"chroot", enter_jail}, {"both", enter_jail_as_nobody}};

TEST(a_bus_is_not_stale_for_being_out_of_reach_but_is_once_removed, EACH(drops))
{
	struct peer daemon;

	need_root();
	open_bus("bus", NULL);
	if (spawn(&daemon)) {
		drops[row].drop();
		OK(nudge_bus_stale(bus));
		ready(NULL);
		await_step(1);
		EXPECT_EQ(nudge_bus_stale(bus), 1);
		finish();
	}
	OK(nudge_bus_remove("bus"));
	reach(1);
	await_exit(&daemon);
}

TEST(a_daemon_makes_its_bus_in_a_working_directory_that_it_could_not_reach_again)
{
	struct peer daemon;

	need_root();
	replace_bus(NULL);
	OK(mkdir("state", 0700));
	OK(chown("state", NOBODY, NOBODY));
	if (spawn(&daemon)) {
		OK(chdir("state"));
		become_nobody();
		OK(nudge_bus_open("bus", BUS_OPTIONS(.members = 2), &bus));
		pollable_fd(join());
		OK(nudge_bus_stale(bus));
		OK(nudge_bus_remove("bus"));
		EXPECT_EQ(nudge_bus_stale(bus), 1);
		finish();
	}
	await_exit(&daemon);
}

TEST(a_member_that_drops_privileges_stays_alive_is_woken_and_sees_deaths, .on = ANY_LATCH,
     .with = EVERY_BUS, EACH(drops))
{
	struct peer daemon, other = idle_peer(NULL);

	need_root();
	if (spawn(&daemon)) {
		struct nudge_member *me = listening(join_latched(), "a");

		drops[row].drop();
		OK(nudge_reap(bus, 0));
		ready(me);
		EXPECT_TEXT((const char *)await_message(me).data, "text");
		await_step(1);
		EXPECT_EQ(nudge_reap(bus, 0), 1);
		finish();
	}
	await_asleep(&daemon);
	OK(nudge_reap(bus, 0));
	OK(say(join(), "a", "text"));
	kill_peer(&other);
	reach(1);
	await_exit(&daemon);
	EXPECT_EQ(nudge_reap(bus, 0), 1);
}

/* It cannot open a new FIFO, but it must not say that it woke the owner. */
TEST(a_sender_without_privileges_wakes_a_member_or_reports_it, .on = ANY_LATCH, EACH(drops))
{
	struct peer daemon, sleeper = sleeping_peer("a", NUDGE_CHANNEL);
	int *unwoken = shared_memory(sizeof *unwoken);

	need_root();
	if (spawn(&daemon)) {
		struct nudge_member *me = join();

		drops[row].drop();
		*unwoken = say(me, "a", "text");
		finish();
	}
	await_exit(&daemon);
	if (*unwoken) {
		EXPECT(*unwoken == 1 && drops[row].drop != enter_jail);
		EXPECT(latch->named || latch->signal);
		OK(nudge_send(bus, sleeper.id, RELOAD));
	}
	await_exit(&sleeper);
}
