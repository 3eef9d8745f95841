/*
 * iceoryx.c: iceoryx through its C binding, with an iox-roudi of the trial's own.
 * Messages are written and read in place. Publishers wait for a full queue, so nothing is dropped.
 */
#include <fcntl.h>
#include <grp.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include <iceoryx_binding_c/api.h>

#include "harness/children.h"
#include "harness/cpus.h"
#include "harness/crew.h"
#include "harness/program.h"
#include "transport.h"

#define MAX_PROCESSES 256 /* iceoryx's limit on a publisher's subscribers */
#define CHUNKS 2048       /* more than the queues and all processes can hold at once */
#define AT_ONCE 4
#define ROUDI_LOCK "/tmp/iox-unique-roudi.lock"
#define RUNTIME_NAME "nudge-bench-%d"

static const char *const events[TOPICS] = {"ping", "pong"};

static struct {
	atomic_int runtimes;
	sem_t door; /* too many at once overflow RouDi's socket */
} * shared;

static iox_pub_t publisher;
static iox_sub_t subscriber;
static iox_ws_t waitset;
static bool crowded; /* there are more processes than processors */

static void remove_runtime_files(int index)
{
	char path[64];

	snprintf(path, sizeof path, "/tmp/" RUNTIME_NAME, index);
	unlink(path);
	snprintf(path, sizeof path, "/tmp/" RUNTIME_NAME ".lock", index);
	unlink(path);
}

/* What killed processes leave behind. Holding RouDi's lock proves that none is another's. */
static void remove_files(void)
{
	int lock = open(ROUDI_LOCK, O_RDONLY);

	if (lock < 0)
		return;
	if (flock(lock, LOCK_EX | LOCK_NB) == 0) {
		const struct group *group = getgrgid(getegid());

		for (int i = 0; i < shared->runtimes; i++)
			remove_runtime_files(i);
		if (group)
			shm_unlink(group->gr_name); /* the segment of the messages */
		shm_unlink("iceoryx_mgmt");
		unlink("/tmp/roudi");
		unlink("/tmp/roudi.lock");
		unlink(ROUDI_LOCK);
	}
	close(lock);
}

static const char *start_roudi(void)
{
	if (plan.senders + plan.receivers > MAX_PROCESSES)
		return "more processes than iceoryx allows";

	char config[PATH_MAX];
	scratch_path(config, "roudi.toml");
	write_file(config,
	           "[general]\nversion = 1\n[[segment]]\n[[segment.mempool]]\nsize = %zu\ncount = "
	           "%d\n",
	           plan.size, CHUNKS);

	shared = crew_memory(sizeof *shared);
	sem_init(&shared->door, true, AT_ONCE);
	crowded = plan.senders + plan.receivers > processor_count();
	after_children(remove_files);

	/* Monitoring would take a process that waits long for a processor for dead. */
	struct program roudi = {
		.argv = ARGV("iox-roudi", "--config-file", config, "--monitoring-mode", "off"),
		.stop_signal = SIGKILL, /* its orderly shutdown can hang once a client was killed */
	};
	if (!program_start(&roudi, "RouDi is ready for clients"))
		return "iox-roudi is not installed, or another is running";
	return NULL;
}

static void make_publisher(int topic)
{
	static iox_pub_storage_t storage;
	iox_pub_options_t options;

	iox_pub_options_init(&options);
	options.subscriberTooSlowPolicy = ConsumerTooSlowPolicy_WAIT_FOR_CONSUMER;
	publisher = iox_pub_init(&storage, "nudge-bench", "trial", events[topic], &options);
}

static void make_subscriber(int topic)
{
	static iox_sub_storage_t storage;
	static iox_ws_storage_t waitset_storage;
	iox_sub_options_t options;

	iox_sub_options_init(&options); /* gives the longest queue */
	options.queueFullPolicy = QueueFullPolicy_BLOCK_PRODUCER;
	subscriber = iox_sub_init(&storage, "nudge-bench", "trial", events[topic], &options);
	if (plan.variant == ICEORYX_POLLING)
		return;
	waitset = iox_ws_init(&waitset_storage);
	if (iox_ws_attach_subscriber_state(waitset, subscriber, SubscriberState_HAS_DATA, 0,
	                                   NULL) != WaitSetResult_SUCCESS)
		errx(EXIT_FAILURE, "iox_ws_attach_subscriber_state failed");
}

/* RouDi connects a port to those that exist before it answers the request for it. */
static void join(struct endpoint endpoint)
{
	char name[32];

	snprintf(name, sizeof name, RUNTIME_NAME, shared->runtimes++);
	iox_set_loglevel(Iceoryx_LogLevel_Error);
	sem_wait(&shared->door);
	iox_runtime_init(name);
	if (endpoint.sends_on != NO_TOPIC)
		make_publisher(endpoint.sends_on);
	if (endpoint.hears != NO_TOPIC)
		make_subscriber(endpoint.hears);
	sem_post(&shared->door);
}

static void send_message(uint64_t stamp)
{
	void *payload;

	if (iox_pub_loan_chunk(publisher, &payload, plan.size) != AllocationResult_SUCCESS)
		errx(EXIT_FAILURE, "iox_pub_loan_chunk failed");
	payload_fill(payload, stamp);
	iox_pub_publish_chunk(publisher, payload);
}

static uint64_t receive_message(void)
{
	const void *payload;
	iox_notification_info_t notification;
	uint64_t missed;

	while (iox_sub_take_chunk(subscriber, &payload) != ChunkReceiveResult_SUCCESS) {
		if (waitset)
			iox_ws_wait(waitset, &notification, 1, &missed);
		else if (crowded)
			sched_yield();
	}
	uint64_t stamp = payload_check(payload, plan.size);
	iox_sub_release_chunk(subscriber, payload);
	return stamp;
}

static void leave(void)
{
	if (waitset)
		iox_ws_deinit(waitset);
	if (subscriber)
		iox_sub_deinit(subscriber);
	if (publisher)
		iox_pub_deinit(publisher);
}

const struct transport iceoryx_transport = {start_roudi, join, send_message, receive_message,
                                            leave};
