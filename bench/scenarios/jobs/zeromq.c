/* zeromq.c: ZeroMQ's pipeline over ipc://: PUSH to the workers' PULL, and from them to a sink. */
#include "carrier.h"
#include "config.h"

#if HAVE_ZEROMQ
#include <stdio.h>
#include <unistd.h>
#include <zmq.h>

#include "harness/fatal.h"

static void *context, *in, *out;

static int must_zmq(int result, const char *call)
{
	if (result < 0)
		fatal("%s: %s", call, zmq_strerror(zmq_errno()));
	return result;
}

static void set_option(void *socket, int option, int value)
{
	must_zmq(zmq_setsockopt(socket, option, &value, sizeof value), "zmq_setsockopt");
}

/* The address is in the abstract namespace, which leaves no file behind. */
static void *open_socket(int type, int (*attach)(void *, const char *), const char *name)
{
	void *socket = zmq_socket(context, type);
	char address[64];

	must_zmq(socket ? 0 : -1, "zmq_socket");
	set_option(socket, ZMQ_LINGER, 0);        /* nobody leaves before all is delivered */
	set_option(socket, ZMQ_RECONNECT_IVL, 5); /* the other end may not have bound yet */
	snprintf(address, sizeof address, "ipc://@nudge-bench-%d-%s", (int)getppid(), name);
	must_zmq(attach(socket, address), address);
	return socket;
}

static const char *open_nothing(void)
{
	return NULL;
}

static void join(int role)
{
	context = zmq_ctx_new();
	must_zmq(context ? 0 : -1, "zmq_ctx_new");
	if (role == PRODUCER)
		out = open_socket(ZMQ_PUSH, zmq_bind, "jobs");
	else if (role == COLLECTOR)
		in = open_socket(ZMQ_PULL, zmq_bind, "acks");
	else
		in = open_socket(ZMQ_PULL, zmq_connect, "jobs");
	if (role >= 0 && acknowledges)
		out = open_socket(ZMQ_PUSH, zmq_connect, "acks");
}

static void leave(void)
{
	if (in)
		zmq_close(in);
	if (out)
		zmq_close(out);
	zmq_ctx_term(context);
}

static void put(const void *job)
{
	must_zmq(zmq_send(out, job, JOB_SIZE, 0), "zmq_send");
}

static const void *take(size_t *size)
{
	static char job[JOB_SIZE];

	*size = must_zmq(zmq_recv(in, job, sizeof job, 0), "zmq_recv");
	return job;
}

static void acknowledge(uint64_t stamp)
{
	must_zmq(zmq_send(out, &stamp, sizeof stamp, 0), "zmq_send");
}

static uint64_t collect(void)
{
	uint64_t stamp;

	must_zmq(zmq_recv(in, &stamp, sizeof stamp, 0), "zmq_recv");
	return stamp;
}

const struct carrier zeromq_carrier = {.open = open_nothing,
                                       .join = join,
                                       .leave = leave,
                                       .put = put,
                                       .take = take,
                                       .acknowledge = acknowledge,
                                       .collect = collect};
#else
const struct carrier zeromq_carrier = {0};
#endif
