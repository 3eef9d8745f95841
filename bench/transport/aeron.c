/*
 * aeron.c: Aeron's C client over aeron:ipc, with a media driver for each trial.
 * A channel is one of Aeron's streams, on which each sender has an exclusive publication. Messages
 * are written and read in place. Aeron cannot sleep, so everybody polls.
 */
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/statvfs.h>

#include <aeron/aeronc.h>

#include "common/alloc.h"
#include "config.h"
#include "harness/children.h"
#include "harness/cpus.h"
#include "harness/crew.h"
#include "harness/program.h"
#include "harness/scratch.h"
#include "message.h"
#include "transport.h"

#define MEMORY_DIRECTORY "/dev/shm" /* on a disk, the kernel would write the terms back */
#define URI "aeron:ipc"
#define MTU 16384
#define FRAME_HEADER 32

/* A publication has three terms, which are halved until those of all publications fit. */
#define TERMS 3
#define LONGEST_TERM (16 << 20)
#define SHORTEST_TERM (64 << 10)
#define MEMORY_FOR_TERMS (UINT64_C(3) << 30)
#define MEMORY_FOR_DRIVER (64 << 20)
#define MESSAGES_IN_A_TERM 8 /* Aeron refuses any that are longer */

#define MAX_IMAGES                                                                                 \
	30000 /* an image is one receiver's view of one publication, and takes a counter */
#define MAX_REQUESTS 100 /* that a client has pending with the driver */
#define POLL_LIMIT 256

static char home[sizeof MEMORY_DIRECTORY "/nudge-bench.XXXXXX"], directory[PATH_MAX];
static bool crowded; /* there are more processes than processors */

static aeron_context_t *context;
static aeron_t *client;
static aeron_exclusive_publication_t **publications; /* one for each channel */
static aeron_subscription_t **subscriptions;         /* one for each channel that is heard */
static aeron_fragment_assembler_t *assembler;        /* only for messages that exceed the MTU */
static int first_heard;

/* What the latest poll brought. Each message has been checked, and only its stamp is kept. */
static struct {
	int subscription;
	int count, taken;
	uint64_t stamps[POLL_LIMIT];
} polled;

static int must_aeron(int result, const char *call)
{
	if (result < 0)
		fatal("%s: %s", call, aeron_errmsg());
	return result;
}

static void remove_home(void)
{
	scratch_remove(home);
}

static bool launch_driver(int term_length)
{
	char in_directory[PATH_MAX + 16], with_terms[64], with_mtu[64];

	strcpy(home, MEMORY_DIRECTORY "/nudge-bench.XXXXXX");
	if (!mkdtemp(home))
		fatal_errno("cannot make a directory in %s", MEMORY_DIRECTORY);
	children_on_stop(remove_home);
	/* The driver makes its directory anew and open to others, so that lies in a private one. */
	snprintf(directory, sizeof directory, "%s/aeron", home);
	snprintf(in_directory, sizeof in_directory, "-Daeron.dir=%s", directory);
	snprintf(with_terms, sizeof with_terms, "-Daeron.ipc.term.buffer.length=%d", term_length);
	snprintf(with_mtu, sizeof with_mtu, "-Daeron.ipc.mtu.length=%d", MTU);

	struct program driver = {
		.argv = ARGV(AERON_DRIVER, in_directory, with_terms, with_mtu,
	                     "-Daeron.term.buffer.sparse.file=false",
	                     /* The threads for the network would only take turns on a processor. */
	                     "-Daeron.threading.mode=SHARED",
	                     /* A client that waits long for a processor is not dead. */
	                     "-Daeron.client.liveness.timeout=60s",
	                     "-Daeron.publication.unblock.timeout=120s",
	                     /* This frees the memory even if the benchmark is killed. */
	                     "-Daeron.dir.delete.on.shutdown=true",
	                     /* It prints nothing else when it has started. */
	                     "-Daeron.print.configuration=true"),
		.stop_signal = SIGTERM,
	};
	return program_start(&driver, "aeron_driver_context_t {") != NULL;
}

static const char *start_driver(void)
{
	/* Only a round trip uses both topics, and then with one channel. */
	uint64_t count = MAX(plan.senders * plan.channels, TOPICS);
	int term_length = LONGEST_TERM;
	struct statvfs memory;

	while (count * TERMS * term_length > MEMORY_FOR_TERMS)
		term_length /= 2;
	if (term_length < SHORTEST_TERM || plan.size * MESSAGES_IN_A_TERM > (size_t)term_length)
		return "its terms would take more than 3 GiB";
	if ((int64_t)plan.senders * plan.receivers * channels_heard() > MAX_IMAGES)
		return "more images than its driver has counters for";
	if (statvfs(MEMORY_DIRECTORY, &memory) != 0 ||
	    (uint64_t)memory.f_bavail * memory.f_frsize <
	            count * TERMS * term_length + MEMORY_FOR_DRIVER)
		return "too little room in " MEMORY_DIRECTORY;

	return launch_driver(term_length) ? NULL : "aeronmd did not start";
}

static int32_t stream_id(int topic, int channel)
{
	return 1 + topic * MAX_CHANNELS + channel;
}

static void add_publications(int topic, int first, int count)
{
	aeron_async_add_exclusive_publication_t *requests[MAX_REQUESTS];

	for (int i = 0; i < count; i++)
		must_aeron(aeron_async_add_exclusive_publication(&requests[i], client, URI,
		                                                 stream_id(topic, first + i)),
		           "aeron_async_add_exclusive_publication");
	for (int i = 0; i < count; i++)
		while (!must_aeron(aeron_async_add_exclusive_publication_poll(
					   &publications[first + i], requests[i]),
		                   "aeron_async_add_exclusive_publication_poll"))
			sleep_for(MILLISECOND);
}

static void add_subscriptions(int topic, int first, int count)
{
	aeron_async_add_subscription_t *requests[MAX_REQUESTS];

	for (int i = 0; i < count; i++)
		must_aeron(aeron_async_add_subscription(&requests[i], client, URI,
		                                        stream_id(topic, first_heard + first + i),
		                                        NULL, NULL, NULL, NULL),
		           "aeron_async_add_subscription");
	for (int i = 0; i < count; i++)
		while (!must_aeron(
			aeron_async_add_subscription_poll(&subscriptions[first + i], requests[i]),
			"aeron_async_add_subscription_poll"))
			sleep_for(MILLISECOND);
}

static void take_message(void *unused, const uint8_t *payload, size_t size, aeron_header_t *header)
{
	(void)unused, (void)header;
	polled.stamps[polled.count++] =
		channel_check(message_check(payload, size), first_heard + polled.subscription);
}

static bool fragmented(void)
{
	return plan.size > MTU - FRAME_HEADER;
}

static void connect_client(void)
{
	must_aeron(aeron_context_init(&context), "aeron_context_init");
	must_aeron(aeron_context_set_dir(context, directory), "aeron_context_set_dir");
	aeron_context_set_driver_timeout_ms(context, STUCK_AFTER / MILLISECOND);
	aeron_context_set_pre_touch_mapped_memory(context, true); /* no page faults are timed */
	must_aeron(aeron_init(&client, context), "aeron_init");
	must_aeron(aeron_start(client), "aeron_start");
}

static void join(struct endpoint endpoint)
{
	/*
	 * The driver needs a processor to clean the terms of a stream, but hardly in a
	 * round trip.
	 */
	bool one_way = endpoint.sends_on == NO_TOPIC || endpoint.hears == NO_TOPIC;

	crowded = plan.senders + plan.receivers + (one_way ? 1 : 0) > cpus_count();
	connect_client();
	if (endpoint.sends_on != NO_TOPIC) {
		publications = allocate(plan.channels * sizeof(void *));
		for (int i = 0; i < plan.channels; i += MAX_REQUESTS)
			add_publications(endpoint.sends_on, i,
			                 MIN(MAX_REQUESTS, plan.channels - i));
	}
	if (endpoint.hears == NO_TOPIC)
		return;

	first_heard = first_channel(endpoint.receiver);
	subscriptions = allocate(channels_heard() * sizeof(void *));
	for (int i = 0; i < channels_heard(); i += MAX_REQUESTS)
		add_subscriptions(endpoint.hears, i, MIN(MAX_REQUESTS, channels_heard() - i));
	if (fragmented())
		must_aeron(aeron_fragment_assembler_create(&assembler, take_message, NULL),
		           "aeron_fragment_assembler_create");
	/* An image starts where its publication then is, so wait for those of all senders. */
	for (int i = 0; i < channels_heard(); i++)
		while (aeron_subscription_image_count(subscriptions[i]) < plan.senders)
			sleep_for(MILLISECOND);
}

static void idle(void)
{
	if (crowded)
		sched_yield();
}

/* Return: whether the call that gave this @position has to be made again. */
static bool refused(int64_t position)
{
	if (position >= 0)
		return false;
	if (position == AERON_PUBLICATION_BACK_PRESSURED ||
	    position == AERON_PUBLICATION_NOT_CONNECTED)
		idle();
	else if (position != AERON_PUBLICATION_ADMIN_ACTION)
		fatal("a publication failed with %d: %s", (int)position, aeron_errmsg());
	return true;
}

static void send_message(uint64_t stamp)
{
	static OWN_LINE uint64_t payload[MAX_MESSAGE / sizeof stamp];
	aeron_exclusive_publication_t *publication = publications[stamp_channel(stamp)];
	aeron_buffer_claim_t claim;

	if (fragmented()) {
		message_fill(payload, stamp);
		while (refused(aeron_exclusive_publication_offer(publication, (uint8_t *)payload,
		                                                 plan.size, NULL, NULL)))
			continue;
		return;
	}
	while (refused(aeron_exclusive_publication_try_claim(publication, plan.size, &claim)))
		continue;
	message_fill(claim.data, stamp);
	aeron_buffer_claim_commit(&claim);
}

/* Poll the subscriptions in turn, until one has messages. */
static void refill(void)
{
	aeron_fragment_handler_t handler =
		assembler ? aeron_fragment_assembler_handler : take_message;

	polled.count = polled.taken = 0;
	for (int tries = 1; polled.count == 0; tries++) {
		if (++polled.subscription == channels_heard())
			polled.subscription = 0;
		must_aeron(aeron_subscription_poll(subscriptions[polled.subscription], handler,
		                                   assembler, POLL_LIMIT),
		           "aeron_subscription_poll");
		if (polled.count == 0 && tries == channels_heard()) {
			idle();
			tries = 0;
		}
	}
}

static uint64_t receive_message(void)
{
	if (polled.taken == polled.count)
		refill();
	return polled.stamps[polled.taken++];
}

static void leave(void)
{
	aeron_close(client); /* with its publications and subscriptions */
	aeron_context_close(context);
	if (assembler)
		aeron_fragment_assembler_delete(assembler);
	free(publications);
	free(subscriptions);
}

const struct transport aeron_transport = {
	.open = start_driver,
	.join = join,
	.send = send_message,
	.receive = receive_message,
	.leave = leave,
};
