/*
 * session.c: opens, joins and waits on the bus, and explains its errors. While the command is a
 * member, a fatal signal is put off until it has left, so that no slot stays taken.
 */
#include "session.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>

#include "common/clock.h"
#include "output.h"

static const int fatal_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};

static const char *bus_path;
static struct nudge_bus *bus;
static struct nudge_member *member;
static nudge_id self;
static bool broken;                  /* a wait has failed */
static volatile sig_atomic_t caught; /* the number of a fatal signal, or 0 */

static const char *remedy_for(int error)
{
	switch (-error) {
	case ENOENT:
		return "; check the path, or make a bus with nudgectl create";
	case EEXIST:
		return "; remove it first, or accept it with --if-missing";
	case EACCES:
	case EPERM:
		return "; run as its owner or in its group (see --mode and --group of create)";
	case ENOTDIR:
	case EPROTO:
		return "; give the directory of a bus";
	case EPROTONOSUPPORT:
		return "; use the nudgectl of the release that made it";
	case ERANGE:
	case EBADMSG:
		return "; stop its members, remove it and create it again";
	case ENOSPC:
		return "; free some space there, or choose smaller limits";
	case EUSERS:
		return "; stop a member, or create it again with more --members";
	case EDQUOT:
		return "; use one of nudgectl queues, or create it again with more --queues";
	default:
		return "";
	}
}

int bus_failure(const char *verb, const char *path, int error)
{
	return complain(EXIT_FAILURE, "cannot %s the bus %s: %s%s", verb, path,
	                nudge_strerror(error), remedy_for(error));
}

struct nudge_bus *session_open(const char *path)
{
	struct nudge_bus_options options = {.size = sizeof options, .flags = NUDGE_BUS_EXISTING};
	int error = nudge_bus_open(path, &options, &bus);

	if (error < 0)
		bus_failure("open", path, error);
	bus_path = path;
	return bus;
}

int session_check(void)
{
	if (nudge_bus_stale(bus) > 0)
		return complain(EXIT_FAILURE, "the bus %s was removed or replaced; start again",
		                bus_path);
	return EXIT_SUCCESS;
}

static void on_signal(int number)
{
	caught = number;
	nudge_send(bus, self, NUDGE_REASON(0));
}

/* A signal that was ignored at the start, as under nohup, stays so. */
static void handle_fatal_signals(void (*handler)(int))
{
	struct sigaction action = {.sa_handler = handler}, before;

	for (size_t i = 0; i < COUNT(fatal_signals); i++)
		if (sigaction(fatal_signals[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
			sigaction(fatal_signals[i], &action, NULL);
}

struct nudge_member *session_join(const char *name, uint32_t flags)
{
	struct nudge_member_options options = {.size = sizeof options,
	                                       .name = name ? name : "nudgectl",
	                                       .flags = flags | NUDGE_MEMBER_NO_BARRIER};
	int error = nudge_join(bus, &options, &member);

	if (error < 0) {
		bus_failure("join", bus_path, error);
		return NULL;
	}
	self = nudge_self(member);
	handle_fatal_signals(on_signal);
	return member;
}

int64_t deadline_of(const struct request *request, int64_t fallback)
{
	int64_t timeout =
		request->given[OPT_TIMEOUT] ? (int64_t)request->value[OPT_TIMEOUT] : fallback;

	return timeout == NUDGE_FOREVER ? NUDGE_FOREVER : now() + timeout;
}

bool session_wait(int64_t deadline)
{
	int64_t left = deadline - now();
	uint64_t reasons;

	if (session_over())
		return false;

	/* Returning every second lets the caller notice a removed bus, or a death. */
	int error = nudge_wait(member, left < SECOND ? left : SECOND, &reasons);

	if (error < 0 && error != -ETIMEDOUT) {
		bus_failure("wait on", bus_path, error);
		broken = true;
	}
	return left > 0 && !session_over();
}

bool session_over(void)
{
	return caught || broken;
}

bool session_interrupted(void)
{
	return caught != 0;
}

int session_outcome(uint64_t count, uint64_t wanted, const char *things)
{
	if (session_over())
		return EXIT_FAILURE;
	if (wanted)
		return complain(EXIT_FAILURE, "timed out after %" PRIu64 " of %" PRIu64 " %s",
		                count, wanted, things);
	return EXIT_SUCCESS;
}

void session_end(void)
{
	nudge_leave(member);
	handle_fatal_signals(SIG_DFL);
	nudge_bus_close(bus);
	if (caught)
		raise(caught);
}
