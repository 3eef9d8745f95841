/*
 * iceoryx.c: iceoryx through its C binding, with a RouDi, its daemon, for each trial.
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
#include "harness/fatal.h"
#include "harness/program.h"
#include "harness/scratch.h"
#include "message.h"
#include "transport.h"

#define MAX_PROCESSES 256 /* iceoryx's limit on a publisher's subscribers */
#define CHUNKS 2048       /* more than the queues and all processes can hold at once */
#define MAX_JOINING 4     /* more processes at once overflow RouDi's socket */
#define ROUDI_LOCK "/tmp/iox-unique-roudi.lock"
#define RUNTIME_NAME "nudge-bench-%d"

static const char *const events[TOPICS] = {"ping", "pong"};

static struct {
	atomic_int runtimes; /* how many processes have taken a RUNTIME_NAME */
	sem_t may_join;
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

/* Remove what killed processes left. Getting RouDi's lock proves that nobody else uses it. */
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
	if (plan.channels > 1)
		return "measured on one channel only";

	char config[PATH_MAX];
	scratch_path(config, "roudi.toml");
	scratch_write(config,
	              "[general]\n"
	              "version = 1\n"
	              "[[segment]]\n"
	              "[[segment.mempool]]\n"
	              "size = %zu\n"
	              "count = %d\n",
	              plan.size, CHUNKS);

	shared = crew_memory(sizeof *shared);
	sem_init(&shared->may_join, true, MAX_JOINING);
	crowded = plan.senders + plan.receivers > cpus_count();
	children_on_stop(remove_files);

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
	iox_pub_options_t wanted;

	iox_pub_options_init(&wanted);
	wanted.subscriberTooSlowPolicy = ConsumerTooSlowPolicy_WAIT_FOR_CONSUMER;
	publisher = iox_pub_init(&storage, "nudge-bench", "trial", events[topic], &wanted);
}

static void make_subscriber(int topic)
{
	static iox_sub_storage_t storage;
	static iox_ws_storage_t waitset_storage;
	iox_sub_options_t wanted;

	iox_sub_options_init(&wanted); /* gives the longest queue */
	wanted.queueFullPolicy = QueueFullPolicy_BLOCK_PRODUCER;
	subscriber = iox_sub_init(&storage, "nudge-bench", "trial", events[topic], &wanted);
	if (plan.variant == ICEORYX_POLLING)
		return;
	waitset = iox_ws_init(&waitset_storage);
	if (iox_ws_attach_subscriber_state(waitset, subscriber, SubscriberState_HAS_DATA, 0,
	                                   NULL) != WaitSetResult_SUCCESS)
		fatal("iox_ws_attach_subscriber_state failed");
}

/* RouDi connects a port to those that exist before it answers the request for it. */
static void join(struct endpoint endpoint)
{
	char name[32];

	snprintf(name, sizeof name, RUNTIME_NAME, shared->runtimes++);
	iox_set_loglevel(Iceoryx_LogLevel_Error);
	sem_wait(&shared->may_join);
	iox_runtime_init(name);
	if (endpoint.sends_on != NO_TOPIC)
		make_publisher(endpoint.sends_on);
	if (endpoint.hears != NO_TOPIC)
		make_subscriber(endpoint.hears);
	sem_post(&shared->may_join);
}

static void send_message(uint64_t stamp)
{
	void *payload;

	if (iox_pub_loan_chunk(publisher, &payload, plan.size) != AllocationResult_SUCCESS)
		fatal("iox_pub_loan_chunk failed");
	message_fill(payload, stamp);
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
	uint64_t stamp = message_check(payload, plan.size);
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

const struct transport iceoryx_transport = {
	.open = start_roudi,
	.join = join,
	.send = send_message,
	.receive = receive_message,
	.leave = leave,
};
