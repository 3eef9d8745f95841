/* every_call.c: the table of calls, and what they act on. */
#include "every_call.h"

#include <unistd.h>

#include <nudge_jobs.h>

#include "fixture.h"
#include "latches.h"
#include "messages.h"

/* The arguments of the calls. */
static struct nudge_member *member;
static struct nudge_waitset *set;
static struct nudge_batch *batch;
static struct nudge_message message;
static struct nudge_event event;
static struct nudge_job job;
static uint64_t barrier, taken;
static int ends[2];

/* Each row is a call without its "nudge_", and its arguments. It becomes a function below. */
#define MEMBER_CALLS(X)                                                                            \
	X(wait, member, NUDGE_FOREVER, &taken)                                                     \
	X(fd, member)                                                                              \
	X(on, member, QUIT, never_called, NULL)                                                    \
	X(subscribe, member, "b", 0, NULL)                                                         \
	X(unsubscribe, member, "a", 0)                                                             \
	X(receive, member, &message)                                                               \
	X(publish, member, "a", "", 0)                                                             \
	X(publish_wait, member, "a", "", 0, 0, NUDGE_FOREVER)                                      \
	X(publish_gap, member, "a", 0, 0)                                                          \
	X(tell, member, nudge_self(member), "", 0, 0, 0)                                           \
	X(job_put, member, "q", "", 0, 0, 0)                                                       \
	X(job_serve, member, "q")                                                                  \
	X(job_take, member, &job)                                                                  \
	X(job_done, member, &job)                                                                  \
	X(job_give_back, member, &job)                                                             \
	X(publish_batch, member, batch, 0)                                                         \
	X(prepare, member, batch, 0)                                                               \
	X(commit, member)                                                                          \
	X(barrier_start, member, RELOAD, &barrier)                                                 \
	X(barrier_ack, member, 0)                                                                  \
	X(barrier_test, member, 0, NULL, 0)                                                        \
	X(barrier_wait, member, 0, NUDGE_FOREVER, NULL, 0)                                         \
	X(waitset_create, member, &(struct nudge_waitset *){0})
#define SET_CALLS(X)                                                                               \
	X(waitset_add, set, ends[1], NUDGE_WRITABLE, NULL)                                         \
	X(waitset_change, set, ends[0], 0, NULL)                                                   \
	X(waitset_remove, set, ends[0])                                                            \
	X(waitset_watch, set, nudge_self(member), NULL)                                            \
	X(waitset_unwatch, set, nudge_self(member))                                                \
	X(waitset_wait, set, NUDGE_FOREVER, &taken, &event, 1)

#define DEFINE(name, ...)                                                                          \
	static int call_##name(void)                                                               \
	{                                                                                          \
		return nudge_##name(__VA_ARGS__);                                                  \
	}
#define ON_MEMBER(name, ...) {"nudge_" #name, call_##name, false},
#define ON_SET(name, ...) {"nudge_" #name, call_##name, true},

MEMBER_CALLS(DEFINE)
SET_CALLS(DEFINE)

const struct call every_call[] = {MEMBER_CALLS(ON_MEMBER) SET_CALLS(ON_SET)};

_Static_assert(COUNT(((struct call[]){MEMBER_CALLS(ON_MEMBER) SET_CALLS(ON_SET)})) == CALL_COUNT,
               "CALL_COUNT is out of date");

struct nudge_member *equipped(struct nudge_member *me)
{
	member = listening(me, "a");
	batch = new_batch(0);
	OK(add_text(batch, "a", "first") | add_text(batch, "a", "second"));
	OK(nudge_on(me, RELOAD, never_called, NULL));
	if (latch && !has_waitset())
		return me;
	set = new_waitset(me);
	OK(pipe(ends) | nudge_waitset_add(set, ends[0], NUDGE_READABLE, NULL));
	return me;
}

void read_half_a_batch(void)
{
	OK(nudge_publish_batch(member, batch, 0));
	EXPECT_MESSAGE(member, "a", "first");
}

void expect_call_refused(const struct call *call, int error)
{
	int result = call->on_set && !set ? error : call->make();

	if (result != error)
		FAIL("%s() gave %d, not %d", call->name, result, error);
}

/* The calls that cannot fail send the host's loop on to nudge_receive(), which can. */
void expect_every_call_refused(int error)
{
	EXPECT_EQ(nudge_pending(member), NUDGE_CHANNEL);
	EXPECT_EQ(nudge_take(member), NUDGE_CHANNEL);
	EXPECT_EQ(nudge_dispatch(member), NUDGE_CHANNEL);
	for (size_t i = 0; i < COUNT(every_call); i++)
		expect_call_refused(&every_call[i], error);
	nudge_abort(member);
	OK(nudge_off(member, RELOAD)); /* tidying up is allowed */
}
