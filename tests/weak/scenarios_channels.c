/*
 * scenarios_channels.c: publish against park, and reclaim against a reader. Each publisher writes
 * its word and then publishes the same number. Every reader must get each message whole, once
 * and in order, see the word, and be woken for the last.
 */
#include "stage.h"

/* A block is 16 KiB, and the queue holds two. */
#define SMALL 16
#define ONE_TO_A_BLOCK 8200
#define TWO_TO_A_BLOCK 6000
#define TWO_BLOCKS 17000
#define AMPLE (384 << 10)

static struct plot {
	int readers, publishers; /* the readers are the first actors */
	uint64_t messages;       /* from each publisher */
	uint32_t size;
	uint32_t backlog_limit, backlog_size;
	uint32_t flags; /* the readers' */
	bool spins;
} plot;

static void begin(struct plot chosen)
{
	plot = chosen;
	stage_open((struct nudge_bus_options){.max_payload = plot.size,
	                                      .backlog_limit = plot.backlog_limit,
	                                      .backlog_size = plot.backlog_size});
	for (int i = 0; i < plot.readers; i++)
		CHECK(nudge_subscribe(plot.spins ? join_spinning(i) : join(i, plot.flags), "c", 0,
		                      NULL) == 0);
	for (int i = 0; i < plot.publishers; i++)
		join(plot.readers + i, 0);
}

static uint64_t tag_of(int publisher, uint64_t number)
{
	return number * MAX_ACTORS + publisher;
}

/* The tag is also at both ends of the payload. */
static void publish(int self)
{
	static uint64_t payloads[MAX_ACTORS][TWO_BLOCKS / 8];
	uint64_t *payload = payloads[self];

	for (uint64_t number = 1; number <= plot.messages; number++) {
		uint64_t tag = payload[0] = payload[plot.size / 8 - 1] = tag_of(self, number);

		app_store(self, number);
		CHECK(nudge_publish_wait(members[self], "c", payload, plot.size, tag,
		                         NUDGE_FOREVER) == 0);
	}
}

struct progress {
	uint64_t position;            /* the least that the next message may have */
	uint64_t numbers[MAX_ACTORS]; /* of each publisher's last */
	bool had_gap;
};

static void accept_message(struct progress *progress, const struct nudge_message *message)
{
	const uint64_t *payload = message->data;
	uint64_t number = message->tag / MAX_ACTORS;
	int publisher = message->tag % MAX_ACTORS;

	CHECK(message->position == progress->position);
	CHECK(message->size == plot.size && message->sender == nudge_self(members[publisher]));
	CHECK(payload[0] == message->tag && payload[plot.size / 8 - 1] == message->tag);
	CHECK(progress->had_gap ? number > progress->numbers[publisher]
	                        : number == progress->numbers[publisher] + 1);
	CHECK(app_load(publisher) >= number);
	progress->numbers[publisher] = number;
}

static void receive_all(struct nudge_member *me, struct progress *progress)
{
	struct nudge_message message;
	int result;

	while ((result = nudge_receive(me, &message)) > 0) {
		if (message.flags & NUDGE_GAP) {
			CHECK(plot.flags & NUDGE_MEMBER_DROP);
			CHECK(message.position + 1 >= progress->position);
			progress->had_gap = true;
		} else {
			accept_message(progress, &message);
		}
		progress->position = message.position + 1;
	}
	CHECK(result == 0);
}

static void receive_from(int self, struct progress progress)
{
	uint64_t reasons;

	while (progress.position < plot.publishers * plot.messages) {
		CHECK(nudge_wait(members[self], NUDGE_FOREVER, &reasons) == 0);
		receive_all(members[self], &progress);
	}
}

static void receive(int self)
{
	receive_from(self, (struct progress){0});
}

static void join_and_receive(int self)
{
	struct progress progress = {.had_gap = true};

	CHECK(nudge_subscribe(join(self, 0), "c", 0, &progress.position) == 0);
	receive_from(self, progress);
}

static void abort_batch(int self)
{
	nudge_abort(members[self]);
}

static void park(void)
{
	begin((struct plot){.readers = 1, .publishers = 2, .messages = 2, .size = SMALL});
}

static void park_two(void)
{
	begin((struct plot){.readers = 2, .publishers = 2, .messages = 2, .size = SMALL});
}

static void defer_parking(void)
{
	begin((struct plot){
		.readers = 1, .publishers = 1, .messages = 4, .size = SMALL, .spins = true});
}

static void reclaim(void)
{
	begin((struct plot){.readers = 1,
	                    .publishers = 2,
	                    .messages = 4,
	                    .size = ONE_TO_A_BLOCK,
	                    .backlog_size = AMPLE});
}

static void reclaim_shared(void)
{
	begin((struct plot){.readers = 1,
	                    .publishers = 2,
	                    .messages = 7,
	                    .size = TWO_TO_A_BLOCK,
	                    .backlog_size = AMPLE});
}

static void reclaim_large(void)
{
	begin((struct plot){.readers = 1,
	                    .publishers = 2,
	                    .messages = 4,
	                    .size = TWO_BLOCKS,
	                    .backlog_size = AMPLE});
}

static void reclaim_dropping(void)
{
	begin((struct plot){.readers = 1,
	                    .publishers = 3,
	                    .messages = 3,
	                    .size = ONE_TO_A_BLOCK,
	                    .backlog_limit = 3 * ONE_TO_A_BLOCK,
	                    .backlog_size = AMPLE,
	                    .flags = NUDGE_MEMBER_DROP});
}

/* The readers share each piece, and a block is reused as soon as both have passed it. */
static void reclaim_for_two(void)
{
	begin((struct plot){.readers = 2,
	                    .publishers = 2,
	                    .messages = 5,
	                    .size = TWO_TO_A_BLOCK,
	                    .backlog_size = AMPLE});
}

/* The first reader never reads. It keeps the log moving until the latecomer has joined. */
static void reclaim_latecomer(void)
{
	begin((struct plot){.readers = 1,
	                    .publishers = 2,
	                    .messages = 3,
	                    .size = ONE_TO_A_BLOCK,
	                    .backlog_size = AMPLE});
}

static void room_behind(void)
{
	begin((struct plot){.readers = 1,
	                    .publishers = 2,
	                    .messages = 3,
	                    .size = ONE_TO_A_BLOCK,
	                    .backlog_limit = 1,
	                    .backlog_size = AMPLE});
}

/* The backlog is one block, and is too small for a batch. So only a reader can make room. */
static void room_stuck(void)
{
	begin((struct plot){.readers = 1, .publishers = 2, .messages = 4, .size = TWO_BLOCKS});
}

/* Four prepared batches hold all the large blocks, until one is aborted. */
static void room_large(void)
{
	static const char payload[TWO_BLOCKS];
	struct nudge_batch *batch;

	begin((struct plot){.readers = 1, .publishers = 1, .messages = 1, .size = TWO_BLOCKS});
	CHECK(nudge_batch_create(bus, 0, &batch) == 0);
	CHECK(nudge_batch_add(batch, "other", payload, sizeof payload, 0) == 0);
	for (int i = 2; i < SLOTS; i++)
		CHECK(nudge_prepare(join(i, 0), batch, 0) == 0);
	nudge_batch_destroy(batch);
}

const struct scenario channel_scenarios[] = {
	{"park", 10000, park, {receive, publish, publish}, stage_close},
	{"park-two", 5000, park_two, {receive, receive, publish, publish}, stage_close},
	{"park-deferred", 5000, defer_parking, {receive, publish}, stage_close},
	{"reclaim", 15000, reclaim, {receive, publish, publish}, stage_close},
	{"reclaim-shared", 10000, reclaim_shared, {receive, publish, publish}, stage_close},
	{"reclaim-for-two",
         5000,
         reclaim_for_two,
         {receive, receive, publish, publish},
         stage_close},
	{"reclaim-large", 10000, reclaim_large, {receive, publish, publish}, stage_close},
	{"reclaim-dropping",
         15000,
         reclaim_dropping,
         {receive, publish, publish, publish},
         stage_close},
	{"reclaim-latecomer",
         5000,
         reclaim_latecomer,
         {NULL, publish, publish, join_and_receive},
         stage_close},
	{"room-behind", 10000, room_behind, {receive, publish, publish}, stage_close},
	{"room-stuck", 5000, room_stuck, {receive, publish, publish}, stage_close},
	{"room-large", 3000, room_large, {receive, publish, abort_batch}, stage_close},
	{0},
};
