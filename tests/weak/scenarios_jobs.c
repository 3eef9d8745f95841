/*
 * scenarios_jobs.c: put against a worker's becoming idle, strays, and room; and telling. Whoever
 * does the last job sends the others home, so a job that is missed leaves everybody asleep.
 */
#include "nudge_jobs.h"
#include "stage.h"

#define QUIT NUDGE_REASON(1)

static int jobs_left, puts_each;
static uint64_t seen;

static void open_queue(uint32_t cells, int workers, int producers, int each)
{
	stage_open((struct nudge_bus_options){.queue_jobs = cells});
	for (int actor = 0; actor < workers + producers; actor++)
		join(actor, 0);
	for (int actor = 0; actor < workers; actor++)
		CHECK(nudge_job_serve(members[actor], "q") == 0);
	puts_each = each;
	jobs_left = producers * each;
	seen = 0;
}

static void set_up_one(void)
{
	open_queue(4, 1, 1, 2);
}

static void set_up_strays(void)
{
	open_queue(4, 1, 3, 1);
}

static void set_up_two(void)
{
	open_queue(4, 2, 2, 1);
}

static void set_up_full(void)
{
	open_queue(1, 1, 1, 3);
}

static void put(int self)
{
	for (int round = 0; round < puts_each; round++) {
		uint64_t number = (uint64_t)self * 4 + round;

		app_store((int)number, 1);
		CHECK(nudge_job_put(members[self], "q", &number, sizeof number, 0, NUDGE_FOREVER) ==
		      0);
	}
}

static void do_job(struct nudge_member *me, const struct nudge_job *job)
{
	uint64_t number;

	memcpy(&number, job->data, sizeof number);
	CHECK(number < 16 && app_load((int)number) == 1 && !(seen >> number & 1));
	seen |= UINT64_C(1) << number;
	CHECK(nudge_job_done(me, job) == 0);
	if (--jobs_left == 0)
		CHECK(nudge_broadcast(bus, QUIT) == 0);
}

static void serve(int self, bool gives_back)
{
	struct nudge_job job;

	for (uint64_t reasons = 0; !(reasons & QUIT);) {
		CHECK(nudge_wait(members[self], NUDGE_FOREVER, &reasons) == 0);
		while (nudge_job_take(members[self], &job) == 1) {
			if (gives_back) {
				CHECK(nudge_job_give_back(members[self], &job) == 0);
				return;
			}
			do_job(members[self], &job);
		}
	}
}

static void work(int self)
{
	serve(self, false);
}

static void give_back_and_go(int self)
{
	serve(self, true);
	leave(self);
}

/* == Telling == */

static void set_up_pair(void)
{
	stage_open((struct nudge_bus_options){0});
	join(0, NUDGE_MEMBER_TELLABLE);
	join(1, NUDGE_MEMBER_TELLABLE);
}

static void await_told(int self, uint64_t tag)
{
	struct nudge_message message;
	uint64_t reasons;

	while (nudge_receive(members[self], &message) == 0)
		CHECK(nudge_wait(members[self], NUDGE_FOREVER, &reasons) == 0);
	CHECK(message.flags & NUDGE_TOLD && message.tag == tag);
}

static void ask(int self)
{
	for (uint64_t tag = 1; tag <= 2; tag++) {
		CHECK(nudge_tell(members[self], nudge_self(members[1]), "", 0, tag, 0) == 0);
		await_told(self, tag);
	}
}

static void answer(int self)
{
	for (uint64_t tag = 1; tag <= 2; tag++) {
		await_told(self, tag);
		CHECK(nudge_tell(members[self], nudge_self(members[0]), "", 0, tag, 0) == 0);
	}
}

const struct scenario job_scenarios[] = {
	{"job", 3000, set_up_one, {work, put}, stage_close},
	{"job-strays", 3000, set_up_strays, {work, put, put, put}, stage_close},
	{"job-two-workers", 2000, set_up_two, {work, work, put, put}, stage_close},
	{"job-give-back", 2000, set_up_two, {work, give_back_and_go, put, put}, stage_close},
	{"job-room", 3000, set_up_full, {work, put}, stage_close},
	{"tell", 2000, set_up_pair, {ask, answer}, stage_close},
	{0},
};
