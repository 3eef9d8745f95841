/* prepared.c: a batch whose member goes between the prepare and the commit becomes a gap. */
#include "support/api.h"

/* Time is the subject: members look for such a batch at most once in 100 ms. */
static void await_next_look(void)
{
	let_time_pass(120 * MS);
}

static nudge_id die_prepared(const char *channel)
{
	struct peer peer = prepared_peer(channel);

	kill_peer(&peer);
	return peer.id;
}

static nudge_id die_with(const struct nudge_batch *batch)
{
	struct peer peer;

	if (spawn(&peer)) {
		struct nudge_member *me = join();

		OK(nudge_prepare(me, batch, 0));
		ready(me);
		finish();
	}
	await_exit(&peer);
	return peer.id;
}

/* == Who finds it == */

struct scene {
	struct nudge_member *finder;
	struct nudge_waitset *set;
	nudge_id dead;
	pid_t pid;
};

static void reap_all(const struct scene *scene)
{
	(void)scene;
	EXPECT_EQ(nudge_reap(bus, 0), 1);
}

static void reap_one(const struct scene *scene)
{
	EXPECT_EQ(nudge_reap(bus, scene->pid), 1);
}

static void join_beside(const struct scene *scene)
{
	(void)scene;
	join();
}

static void publish_unheard(const struct scene *scene)
{
	await_next_look();
	OK(say(scene->finder, "unheard", "text"));
}

static void prepare_another(const struct scene *scene)
{
	await_next_look();
	with_prepared(scene->finder, "unheard");
}

static void receive_nothing(const struct scene *scene)
{
	await_next_look();
	EXPECT_NO_MESSAGE(scene->finder);
}

static void watch(const struct scene *scene)
{
	struct nudge_event event;

	EXPECT_EQ(nudge_waitset_wait(scene->set, NUDGE_FOREVER, NULL, &event, 1), 1);
}

static void pass_barrier(const struct scene *scene)
{
	uint64_t barrier;

	OK(nudge_barrier_start(scene->finder, 0, &barrier));
	OK(nudge_barrier_wait(scene->finder, barrier, NUDGE_FOREVER, NULL, 0));
}

static const struct {
	const char *name;
	void (*find)(const struct scene *scene);
} finders[] = {
	{"reap", reap_all},
	{"supervisor", reap_one},
	{"join", join_beside},
	{"publish", publish_unheard},
	{"prepare", prepare_another},
	{"receive", receive_nothing},
	{"watch", watch},
	{"barrier", pass_barrier},
};

TEST(the_gap_comes_once_and_to_its_channel_alone, .with = EVERY_BUS, EACH(finders))
{
	const struct nudge_member_options *passive =
		MEMBER_OPTIONS(.flags = NUDGE_MEMBER_NO_BARRIER);
	struct nudge_member *cache = listening(join_as(passive), "a");
	struct nudge_member *bystander = listening(join_as(passive), "b");
	struct peer writer = prepared_peer("a");
	struct scene scene = {.finder = join(), .dead = writer.id};

	scene.set = new_waitset(scene.finder);
	OK(nudge_waitset_watch(scene.set, writer.id, NULL));
	scene.pid = kill_peer(&writer);
	finders[row].find(&scene);
	EXPECT_EQ(nudge_pending(cache), NUDGE_CHANNEL); /* before a receive can find it */
	EXPECT(EXPECT_GAP(cache, "a", scene.dead).flags & NUDGE_LAST);
	nudge_reap(bus, 0);
	EXPECT_NO_MESSAGE(cache);
	EXPECT_EQ(nudge_pending(bystander), 0);
	EXPECT_NO_MESSAGE(bystander);
}

TEST(a_lone_subscriber_finds_the_gap_by_itself, .with = EVERY_BUS)
{
	struct nudge_member *cache = listening(join(), "a");
	nudge_id dead = die_prepared("a");
	struct nudge_message message;

	await_next_look();
	if (nudge_receive(cache, &message) == 0) {
		EXPECT_EQ(nudge_pending(cache), NUDGE_CHANNEL);
		message = await_message(cache);
	}
	EXPECT(message.flags & NUDGE_GAP && message.sender == dead);
}

TEST(the_gap_wakes_a_sleeper, .on = ANY_LATCH, .with = EVERY_BUS | EVERY_WAY)
{
	struct peer sleeper = sleeping_peer("a", NUDGE_CHANNEL);

	die_prepared("a");
	nudge_reap(bus, 0);
	await_exit(&sleeper);
}

TEST(the_heir_of_the_only_slot_does_not_wipe_the_batch_out, .with = EVERY_BUS, .bus.members = 2)
{
	struct nudge_member *cache = listening(join(), "a");
	nudge_id dead = die_prepared("a");

	OK(nudge_commit(with_prepared(join(), "a")));
	EXPECT_GAP(cache, "a", dead);
	EXPECT_MESSAGE(cache, "a", "prepared");
}

TEST(reapers_that_race_make_one_gap_for_each_death, .with = EVERY_BUS)
{
	struct nudge_member *cache = listening(join(), "a");
	struct peer writers[8], reapers[4];
	unsigned seen = 0;

	for (size_t i = 0; i < COUNT(writers); i++)
		writers[i] = prepared_peer("a");
	for (size_t i = 0; i < COUNT(reapers); i++) {
		if (!spawn(&reapers[i]))
			continue;
		ready(NULL);
		while (nudge_members(bus, NULL, 0) > 1)
			EXPECT_THAT(nudge_reap(bus, 0), >=, 0);
		finish();
	}
	for (size_t i = 0; i < COUNT(writers); i++)
		signal_child(writers[i].pid, SIGKILL);
	for (size_t i = 0; i < COUNT(reapers); i++)
		await_exit(&reapers[i]);
	for (size_t gaps = 0; gaps < COUNT(writers); gaps++) {
		struct nudge_message message;

		EXPECT_EQ(nudge_receive(cache, &message), 1);
		for (size_t i = 0; i < COUNT(writers); i++)
			seen |= (unsigned)(message.sender == writers[i].id) << i;
	}
	EXPECT_EQ(seen, (1u << COUNT(writers)) - 1);
	EXPECT_NO_MESSAGE(cache);
}

/* == How it is lost == */

TEST(leaving_with_a_prepared_batch_makes_the_gap_at_once, .with = EVERY_BUS)
{
	struct nudge_member *cache = listening(join(), "a"), *writer = with_prepared(join(), "a");
	nudge_id gone = nudge_self(writer);

	leave(writer);
	EXPECT_GAP(cache, "a", gone);
	EXPECT_NO_MESSAGE(cache);
}

TEST(running_another_program_with_a_prepared_batch_makes_the_gap, .with = EVERY_BUS)
{
	struct nudge_member *cache = listening(join(), "a");
	struct peer writer;

	if (spawn(&writer))
		ready_in_another_program(with_prepared(join(), "a"));
	EXPECT_EQ(nudge_reap(bus, 0), 1);
	EXPECT_GAP(cache, "a", writer.id);
}

TEST(a_stopped_member_keeps_its_prepared_batch, .with = EVERY_BUS)
{
	struct nudge_member *cache = listening(join(), "a");
	struct peer writer;

	if (spawn(&writer)) {
		struct nudge_member *me = with_prepared(join(), "a");

		ready(me);
		await_step(1);
		OK(nudge_commit(me));
		finish();
	}
	stop_peer(&writer);
	await_next_look();
	OK(say(join(), "b", "text") | nudge_reap(bus, 0));
	EXPECT_NO_MESSAGE(cache);
	reach(1);
	resume_peer(&writer);
	await_exit(&writer);
	nudge_reap(bus, 0);
	EXPECT_MESSAGE(cache, "a", "prepared");
	EXPECT_NO_MESSAGE(cache);
}

TEST(a_batch_that_was_aborted_committed_or_empty_leaves_no_gap)
{
	struct nudge_member *cache = listening(join(), "a");
	struct peer writer;

	if (spawn(&writer)) {
		struct nudge_member *reused = join();

		nudge_abort(with_prepared(join(), "a"));
		OK(nudge_commit(with_prepared(join(), "a")));
		nudge_abort(with_prepared(reused, "a"));
		OK(nudge_prepare(reused, new_batch(0), 0));
		finish();
	}
	await_exit(&writer);
	EXPECT_EQ(nudge_reap(bus, 0), 3);
	EXPECT_MESSAGE(cache, "a", "prepared");
	EXPECT_NO_MESSAGE(cache);
}

TEST(only_the_latest_batch_of_a_member_becomes_a_gap)
{
	struct nudge_member *cache = listening(listening(join(), "a"), "b");
	struct peer writer;

	if (spawn(&writer)) {
		struct nudge_member *me = join();

		OK(nudge_commit(with_prepared(me, "a")));
		nudge_abort(with_prepared(me, "a"));
		ready(with_prepared(me, "b"));
		finish();
	}
	await_exit(&writer);
	EXPECT_EQ(nudge_reap(bus, 0), 1);
	EXPECT_MESSAGE(cache, "a", "prepared");
	EXPECT_GAP(cache, "b", writer.id);
	EXPECT_NO_MESSAGE(cache);
}

/* == What is heard == */

TEST(each_distinct_channel_gets_one_gap_at_one_place_in_the_order)
{
	struct nudge_member *me = join(), *all = join(), *one = listening(join(), "t/b");
	struct nudge_batch *batch = new_batch(0);

	OK(nudge_subscribe(all, "t/", NUDGE_PREFIX, NULL));
	for (int i = 0; i < 6; i++)
		OK(nudge_batch_add(batch, i % 2 ? "t/b" : "t/a", "secret", 6, 1 + i));
	OK(say(me, "t/b", "before"));

	nudge_id dead = die_with(batch);

	EXPECT_EQ(nudge_reap(bus, 0), 1);
	OK(say(me, "t/b", "after"));
	EXPECT_MESSAGE(all, "t/b", "before");

	struct nudge_message first = EXPECT_GAP(all, "t/a", dead);

	EXPECT(!(first.flags & NUDGE_LAST));
	EXPECT_TEXT((const char *)first.data, "");

	struct nudge_message second = EXPECT_GAP(all, "t/b", dead);

	EXPECT(second.flags & NUDGE_LAST && second.position == first.position);
	EXPECT_THAT(EXPECT_MESSAGE(all, "t/b", "after").position, >, first.position);
	EXPECT_MESSAGE(one, "t/b", "before");
	EXPECT_EQ(EXPECT_GAP(one, "t/b", dead).position, first.position);
	EXPECT_MESSAGE(one, "t/b", "after");
}

TEST(channels_that_share_a_hash_each_get_their_gap)
{
	struct nudge_batch *batch = new_batch(0);
	char first[32], second[32];

	find_colliding_names(first, second);

	struct nudge_member *me = listening(listening(join(), first), second);

	OK(add_text(batch, first, "text") | add_text(batch, second, "text"));

	nudge_id dead = die_with(batch);

	EXPECT_EQ(nudge_reap(bus, 0), 1);
	EXPECT_GAP(me, first, dead);
	EXPECT_GAP(me, second, dead);
}

TEST(whoever_subscribes_between_the_prepare_and_the_death_hears_the_gap)
{
	struct peer writer = prepared_peer("a");
	struct nudge_member *late = listening(join(), "a");

	kill_peer(&writer);
	EXPECT_EQ(nudge_reap(bus, 0), 1);
	EXPECT_EQ(nudge_pending(late), NUDGE_CHANNEL);
	EXPECT_GAP(late, "a", writer.id);
}

/* More rounds than there are places for large batches, so each gap must give its place back. */
TEST(the_largest_batch_of_empty_messages_gets_a_gap_for_every_channel, .bus.max_batch = 128 * KIB)
{
	struct nudge_member *cache = join();
	struct nudge_batch *batch = new_batch(0);
	char channel[32];
	size_t count = 0;

	OK(nudge_subscribe(cache, "t/", NUDGE_PREFIX, NULL));
	do
		snprintf(channel, sizeof channel, "t/%zu", count++);
	while (add_text(batch, channel, "") == 0);
	for (int round = 0; round < 12; round++) {
		nudge_id dead = die_with(batch);

		EXPECT_EQ(nudge_reap(bus, 0), 1);
		for (size_t i = 0; i < count - 1; i++) {
			snprintf(channel, sizeof channel, "t/%zu", i);
			EXPECT_GAP(cache, channel, dead);
		}
		EXPECT_NO_MESSAGE(cache);
	}
}

TEST(the_gap_gets_through_when_publishes_are_refused, SMALL_BUS)
{
	struct nudge_member *me = join(), *stalled = listening(join(), "a");
	struct peer writers[6];

	for (size_t i = 0; i < COUNT(writers); i++)
		writers[i] = prepared_peer("a");

	uint64_t accepted = publish_until_refused(me, "a");

	for (size_t i = 0; i < COUNT(writers); i++)
		nudge_reap(bus, kill_peer(&writers[i]));
	EXPECT_EQ(nudge_members(bus, NULL, 0), 2);
	expect_numbers(stalled, 0, accepted);
	for (size_t i = 0; i < COUNT(writers); i++)
		EXPECT_GAP(stalled, "a", writers[i].id);
	EXPECT_NO_MESSAGE(stalled);
}

TEST(the_gap_outlasts_the_queue_for_a_member_that_is_slow_to_read, SMALL_BUS)
{
	struct nudge_member *slow = listening(join(), "a");
	struct peer writer = prepared_peer("a");

	carry_queues(3);
	kill_peer(&writer);
	carry_queues(3);
	EXPECT_GAP(slow, "a", writer.id);
	EXPECT_NO_MESSAGE(slow);
}

TEST(gaps_keep_no_room, SMALL_BUS)
{
	struct nudge_member *cache = listening(join(), "a");

	for (int i = 0; i < 2000; i++) {
		struct nudge_member *writer = with_prepared(join(), "a");
		nudge_id gone = nudge_self(writer);

		leave(writer);
		EXPECT_GAP(cache, "a", gone);
	}
	carry_queues(2);
}
