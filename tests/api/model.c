/*
 * model.c: seeded random calls, checked against the plainest model of channels.
 * The model is one endless list of messages. Each member has a place in it, and is owed every
 * later message that one of its subscriptions, made before that message, covers.
 */
#include "support/api.h"

#define MEMBERS 5
#define STEPS 6000
#define MAX_IN_BATCH 6

/* Those that end in '/' serve both as names and as prefixes. */
static const char *const names[] = {"a/", "a/b/", "a/b/1", "a/b/2", "a/c", "d/", "d/1", "e"};

struct entry {
	size_t name, size;
	uint32_t flags; /* of a gap */
	uint64_t tag, batch;
	nudge_id sender;
	uint64_t position; /* plus 1, once somebody has received it */
};

struct draft {
	struct entry entries[MAX_IN_BATCH];
	size_t count;
};

struct member {
	struct nudge_member *real;
	bool drops, has_prepared;
	struct draft prepared;
	size_t place, excused; /* a gap has covered the entries below `excused` */
	uint64_t last_batch, last_position;
	struct {
		unsigned count;
		size_t since;
	} subscriptions[COUNT(names)][2]; /* as a name, and as a prefix */
};

static struct {
	struct entry list[STEPS * MAX_IN_BATCH];
	size_t length;
	struct member members[MEMBERS];
	uint64_t seed, batches, tags;
	bool slow[MEMBERS];
} model;

static struct nudge_batch *batch;
static size_t largest_payload;
static unsigned first_seed, step;
static unsigned deliveries, refusals, drops;

#define HOLDS(condition)                                                                           \
	((condition) ? (void)0 : FAIL("seed %u, step %u: %s", first_seed, step, #condition))

static size_t pick(size_t bound)
{
	return random_below(&model.seed, bound);
}

static uint32_t pick_prefix_flag(size_t name)
{
	return names[name][strlen(names[name]) - 1] == '/' && pick(3) ? NUDGE_PREFIX : 0;
}

static bool starts_with(size_t name, size_t prefix)
{
	return strncmp(names[name], names[prefix], strlen(names[prefix])) == 0;
}

static bool wants(const struct member *member, size_t index)
{
	const struct entry *entry = &model.list[index];

	for (size_t name = 0; name < COUNT(names); name++)
		for (int prefix = 0; prefix < 2; prefix++)
			if (member->subscriptions[name][prefix].count &&
			    member->subscriptions[name][prefix].since <= index &&
			    (name == entry->name || (prefix && starts_with(entry->name, name)) ||
			     ((entry->flags & NUDGE_PREFIX) && starts_with(name, entry->name))))
				return true;
	return false;
}

static size_t next_wanted(const struct member *member, size_t index)
{
	while (index < model.length && !wants(member, index))
		index++;
	return index;
}

/* Whether a gap allows the member to miss this entry. It never splits a batch. */
static bool may_miss(const struct member *member, size_t index)
{
	return index < member->excused && model.list[index].batch != member->last_batch;
}

static bool is_entry(const struct nudge_message *message, const struct entry *entry)
{
	return strcmp(message->channel, names[entry->name]) == 0 && message->tag == entry->tag &&
	       (message->flags & ~NUDGE_LAST) == entry->flags && message->sender == entry->sender &&
	       (!entry->position || entry->position == message->position + 1);
}

static void check_delivery(struct member *member, const struct nudge_message *message)
{
	size_t index = next_wanted(member, member->place);

	/* Gaps have no tag to tell them apart, so one after a drop may be any that is excused. */
	while (may_miss(member, index) && !is_entry(message, &model.list[index]))
		index = next_wanted(member, index + 1);
	HOLDS(index < model.length);

	struct entry *entry = &model.list[index];
	size_t next = next_wanted(member, index + 1);
	bool last = next == model.length || model.list[next].batch != entry->batch;

	HOLDS(is_entry(message, entry));
	HOLDS(message->size == entry->size);
	HOLDS(memcmp(message->data, pattern(entry->tag, entry->size), entry->size) == 0);
	HOLDS(!!(message->flags & NUDGE_LAST) == last);
	if (entry->batch == member->last_batch)
		HOLDS(message->position == member->last_position);
	else if (member->last_batch)
		HOLDS(message->position > member->last_position);
	if (!(entry->flags & NUDGE_GAP) || index >= member->excused) {
		entry->position = message->position + 1;
		member->excused = 0;
	}
	member->place = index + 1;
	member->last_batch = entry->batch;
	member->last_position = message->position;
	deliveries++;
}

static bool receive(struct member *member)
{
	size_t owed = next_wanted(member, member->place);
	struct nudge_message message;

	while (may_miss(member, owed))
		owed = next_wanted(member, owed + 1);
	if (owed < model.length)
		HOLDS(nudge_pending(member->real) & NUDGE_CHANNEL);

	int result = nudge_receive(member->real, &message);

	if (result == 0) {
		HOLDS(owed == model.length);
		HOLDS(!(nudge_pending(member->real) & NUDGE_CHANNEL));
		member->place = model.length;
		return false;
	}
	HOLDS(result == 1);
	if (*message.channel) {
		check_delivery(member, &message);
	} else {
		HOLDS(member->drops && (message.flags & NUDGE_GAP));
		member->excused = model.length;
		drops++;
	}
	return true;
}

static void drain_all(void)
{
	for (int i = 0; i < MEMBERS; i++)
		while (receive(&model.members[i]))
			continue;
}

static void append(const struct member *sender, const struct draft *draft)
{
	model.batches++;
	for (size_t i = 0; i < draft->count; i++) {
		model.list[model.length] = draft->entries[i];
		model.list[model.length].batch = model.batches;
		model.list[model.length++].sender = nudge_self(sender->real);
	}
}

static struct entry new_entry(void)
{
	size_t name = pick(COUNT(names)), size = pick(pick(10) ? 300 : largest_payload + 1);

	return (struct entry){.name = name, .size = size, .tag = ++model.tags};
}

static void add_entry(const struct entry *entry)
{
	HOLDS(nudge_batch_add(batch, names[entry->name], pattern(entry->tag, entry->size),
	                      entry->size, entry->tag) == 0);
}

static struct draft new_draft(void)
{
	struct draft draft = {0};

	HOLDS(nudge_batch_rewind(batch, 0) == 0);
	for (size_t adds = 1 + pick(MAX_IN_BATCH); adds--;) {
		draft.entries[draft.count] = new_entry();
		add_entry(&draft.entries[draft.count++]);
		if (!pick(4))
			add_entry(&draft.entries[pick(draft.count)]); /* which folds */
		if (!pick(8))
			HOLDS(nudge_batch_rewind(batch, draft.count = pick(draft.count)) == 0);
		HOLDS(nudge_batch_mark(batch) == draft.count);
	}
	return draft;
}

enum way {
	SINGLE,
	GAP,
	BATCH,
	PREPARE
};

static int attempt(struct member *member, enum way way, const struct entry *entry)
{
	switch (way) {
	case SINGLE:
		return nudge_publish_wait(member->real, names[entry->name],
		                          pattern(entry->tag, entry->size), entry->size, entry->tag,
		                          0);
	case GAP:
		return nudge_publish_gap(member->real, names[entry->name],
		                         entry->flags & NUDGE_PREFIX, 0);
	case BATCH:
		return nudge_publish_batch(member->real, batch, 0);
	default:
		return nudge_prepare(member->real, batch, 0);
	}
}

static void settle(struct member *member, bool commit)
{
	if (commit) {
		HOLDS(nudge_commit(member->real) == (member->has_prepared ? 0 : -EINVAL));
		if (member->has_prepared)
			append(member, &member->prepared);
	} else {
		nudge_abort(member->real);
	}
	member->has_prepared = false;
}

/* Nobody who drops is to blame. Once all have caught up, the publisher is told, and succeeds. */
static bool overcome_refusal(struct member *member)
{
	refusals++;
	for (int i = 0; i < MEMBERS; i++)
		if (nudge_held_by(member->real) == nudge_self(model.members[i].real))
			HOLDS(!model.members[i].drops || model.members[i].has_prepared);
	if (pick(20))
		return false;
	for (int i = 0; i < MEMBERS; i++)
		settle(&model.members[i], true);
	drain_all();
	HOLDS(nudge_take(member->real) & NUDGE_ROOM);
	return true;
}

static void publish(struct member *member, enum way way)
{
	struct draft draft = way >= BATCH ? new_draft() : (struct draft){{new_entry()}, 1};
	struct entry *first = &draft.entries[0];

	if (way == GAP)
		*first = (struct entry){first->name,
		                        .flags = NUDGE_GAP | pick_prefix_flag(first->name)};
	nudge_take(member->real);

	int result = attempt(member, way, first);

	if (member->has_prepared) {
		HOLDS(result == -EBUSY);
		return;
	}
	if (result == -EAGAIN) {
		if (!overcome_refusal(member))
			return;
		result = attempt(member, way, first);
	}
	HOLDS(result == 0);
	member->prepared = draft;
	member->has_prepared = way == PREPARE;
	if (way != PREPARE)
		append(member, &draft);
}

static void change_subscription(struct member *member, bool add)
{
	size_t name = pick(COUNT(names));
	uint32_t prefix = pick_prefix_flag(name);
	unsigned *count = &member->subscriptions[name][prefix].count;

	if (add && *count < 2) {
		HOLDS(nudge_subscribe(member->real, names[name], prefix, NULL) == 0);
		if (++*count == 1)
			member->subscriptions[name][prefix].since = model.length;
	} else {
		HOLDS(nudge_unsubscribe(member->real, names[name], prefix) ==
		      (*count ? 0 : -ENOENT));
		*count -= *count > 0;
	}
}

/* What a batch becomes when its member leaves with it prepared: a gap for each of its channels. */
static struct draft gaps_of(const struct draft *draft)
{
	struct draft gaps = {0};
	bool seen[COUNT(names)] = {0};

	for (size_t i = 0; i < draft->count; i++) {
		size_t name = draft->entries[i].name;

		if (!seen[name])
			gaps.entries[gaps.count++] = (struct entry){name, .flags = NUDGE_GAP};
		seen[name] = true;
	}
	return gaps;
}

static void rejoin(struct member *member)
{
	if (member->has_prepared) {
		struct draft gaps = gaps_of(&member->prepared);

		append(member, &gaps);
	}
	if (member->real)
		leave(member->real);
	*member = (struct member){.drops = !pick(3), .place = model.length};
	member->real = join_as(MEMBER_OPTIONS(.flags = member->drops ? NUDGE_MEMBER_DROP : 0));
	for (int i = 0; i < 3; i++)
		change_subscription(member, true);
}

static void take_step(void)
{
	size_t who = pick(MEMBERS), roll = pick(1000);
	struct member *member = &model.members[who];

	if (roll < 350)
		publish(member, SINGLE);
	else if (roll < 550)
		publish(member, BATCH);
	else if (roll < 570)
		publish(member, GAP);
	else if (roll < 600)
		publish(member, PREPARE);
	else if (roll < 720)
		settle(member, pick(4));
	else if (roll < 760)
		change_subscription(member, pick(2));
	else if (roll < 763)
		model.slow[who] = !model.slow[who];
	else if (roll < 764)
		rejoin(member);
	else
		for (size_t count = model.slow[who] ? !pick(8) : pick(100); count--;)
			if (!receive(member))
				break;
}

static void run_seeds(unsigned first, unsigned count, size_t payload)
{
	largest_payload = payload;
	batch = new_batch(NUDGE_BATCH_FOLD);
	for (first_seed = first; first_seed < first + count; first_seed++) {
		memset(&model, 0, sizeof model);
		model.seed = first_seed;
		for (int i = 0; i < MEMBERS; i++) {
			rejoin(&model.members[i]);
			model.slow[i] = pick(2);
		}
		for (step = 0; step < STEPS; step++)
			take_step();
		drain_all();
		HOLDS(stats().backlog_used == 0 && stats().queue_used == 0);
		for (int i = 0; i < MEMBERS; i++)
			leave(model.members[i].real);
		HOLDS(stats().blocks_held == 0);
	}
	EXPECT(deliveries && refusals && drops); /* or the seeds would prove little */
}

TEST(small_messages_on_a_small_queue_follow_the_model, SMALL_BUS)
{
	run_seeds(100, 20, 300);
}

TEST(large_batches_follow_the_model, SMALL_BUS, .bus.max_batch = 256 * KIB)
{
	run_seeds(200, 5, 40 * KIB);
}

TEST(a_scarce_backlog_pool_follows_the_model, .bus.members = MEMBERS, .bus.queue_size = 32 * KIB,
     .bus.max_payload = 6 * KIB, .bus.max_batch = 40 * KIB, .bus.backlog_size = 256 * KIB)
{
	run_seeds(300, 5, 6 * KIB);
}

TEST(a_filter_that_is_too_small_follows_the_model, SMALL_BUS, .bus.subscriptions = 1)
{
	run_seeds(400, 10, 2 * KIB);
}
