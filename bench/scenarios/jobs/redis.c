/*
 * redis.c: a Redis stream with one consumer group, on a private server that keeps nothing on disk.
 * Puts are pipelined, and a worker reads many jobs at once. One XACK for them all goes out with its
 * next read.
 */
#include "carrier.h"
#include "config.h"

#if HAVE_HIREDIS
#include <hiredis/hiredis.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "harness/fatal.h"
#include "harness/program.h"
#include "harness/scratch.h"

#define READ_COUNT 100

static char socket_path[PATH_MAX], consumer[16];
static redisContext *server;
static int unanswered; /* commands that have been written */

static redisReply *last_read, *entries;
static size_t next_entry;

static void connect_to_server(void)
{
	server = redisConnectUnix(socket_path);
	if (!server || server->err)
		fatal("cannot connect to Redis: %s", server ? server->errstr : "out of memory");
}

static redisReply *next_reply(void)
{
	redisReply *reply;

	if (redisGetReply(server, (void **)&reply) != REDIS_OK)
		fatal("Redis: %s", server->errstr);
	if (reply->type == REDIS_REPLY_ERROR)
		fatal("Redis: %s", reply->str);
	return reply;
}

static void flush(void)
{
	for (; unanswered; unanswered--)
		freeReplyObject(next_reply());
}

static void leave(void)
{
	flush();
	if (last_read)
		freeReplyObject(last_read);
	redisFree(server);
}

static const char *start_server(void)
{
	struct program redis = {
		.argv = ARGV("redis-server", "--port", "0", "--unixsocket", socket_path,
	                     "--unixsocketperm", "600", "--save", "", "--appendonly", "no"),
		.stop_signal = SIGKILL,
	};

	scratch_path(socket_path, "redis");
	/* The first letter's case differs between its releases. */
	if (!program_start(&redis, "eady to accept connections"))
		return "redis-server is not installed, or did not start";
	connect_to_server();
	unanswered += !redisAppendCommand(server, "XGROUP CREATE jobs workers $ MKSTREAM");
	leave();
	return NULL;
}

static void join(int role)
{
	snprintf(consumer, sizeof consumer, "w%d", role);
	connect_to_server();
}

/* The stream is trimmed far behind the oldest job that can be on its way. */
static void put(const void *job)
{
	const char *words[] = {"XADD", "jobs", "MAXLEN", "~", "100000", "*", "j", job};
	const size_t lengths[] = {4, 4, 6, 1, 6, 1, 1, JOB_SIZE};

	unanswered += !redisAppendCommandArgv(server, COUNT(words), words, lengths);
}

static const void *take(size_t *size)
{
	if (!entries || next_entry == entries->elements) {
		if (last_read)
			freeReplyObject(last_read);
		redisAppendCommand(server,
		                   "XREADGROUP GROUP workers %s COUNT %d BLOCK 0 STREAMS jobs >",
		                   consumer, READ_COUNT);
		flush();
		last_read = next_reply();
		entries = last_read->element[0]->element[1];
		next_entry = 0;
	}
	const redisReply *job = entries->element[next_entry++]->element[1]->element[1];

	*size = job->len;
	return job->str;
}

static void acknowledge(uint64_t stamp)
{
	const char *words[3 + READ_COUNT] = {"XACK", "jobs", "workers"};

	if (next_entry < entries->elements && stamp != STOP)
		return;
	for (size_t i = 0; i < next_entry; i++)
		words[3 + i] = entries->element[i]->element[0]->str;
	unanswered += !redisAppendCommandArgv(server, 3 + (int)next_entry, words, NULL);
}

const struct carrier redis_carrier = {.open = start_server,
                                      .join = join,
                                      .leave = leave,
                                      .put = put,
                                      .flush = flush,
                                      .take = take,
                                      .acknowledge = acknowledge};
#else
const struct carrier redis_carrier = {0};
#endif
