/* SPDX-License-Identifier: MIT */
/* ledger.c: an entry for each job. A job's tag is its entry's index, and gives all its bytes. */
#include "ledger.h"

#include <errno.h>
#include <stdatomic.h>

#include "support/expect.h"
#include "support/memory.h"
#include "test_bus.h"

enum fate_of_put {
	UNKNOWN, /* the put has not returned, and never will if its producer has been killed */
	ACCEPTED,
	REFUSED
};

struct entry {
	_Atomic nudge_id holder;
	_Atomic uint32_t attempts;
	_Atomic uint8_t put;
	_Atomic bool worked, done;
};

static struct {
	_Atomic uint32_t issued[PRODUCERS];
	_Atomic uint64_t accepted, retaken;
	struct entry entries[];
} * ledger;

static uint32_t capacity;
static _Thread_local uint64_t planned;
static _Thread_local uint8_t payload[JOB_SIZE];

void ledger_open(uint32_t each)
{
	capacity = each;
	ledger = shared_memory(sizeof *ledger + (size_t)PRODUCERS * each * sizeof(struct entry));
}

static size_t size_of(uint64_t tag)
{
	return tag * 37 % (JOB_SIZE + 1);
}

static void fill(uint8_t *bytes, uint64_t tag)
{
	for (size_t i = 0; i < size_of(tag); i++)
		bytes[i] = (tag >> i % 4 * 8) + i;
}

bool ledger_has_room(int producer)
{
	return ledger->issued[producer] < capacity;
}

void ledger_plan_put(int producer)
{
	EXPECT(ledger_has_room(producer));
	planned = (uint64_t)producer * capacity + ledger->issued[producer]++;
	fill(payload, planned);
}

int ledger_put_planned(struct nudge_member *me, int64_t timeout)
{
	return nudge_job_put(me, QUEUE, payload, size_of(planned), planned, timeout);
}

void ledger_note_put(int result)
{
	struct entry *entry = &ledger->entries[planned];

	EXPECT(result == -EAGAIN ? !entry->attempts : MUST(result) == 0);
	entry->put = result ? REFUSED : ACCEPTED;
	ledger->accepted += !result;
}

int ledger_put(struct nudge_member *me, int producer, int64_t timeout)
{
	ledger_plan_put(producer);
	int result = ledger_put_planned(me, timeout);

	ledger_note_put(result);
	return result;
}

static struct entry *entry_of(const struct nudge_job *job)
{
	uint8_t expected[JOB_SIZE];

	fill(expected, job->tag);
	if (job->tag >= (uint64_t)PRODUCERS * capacity || job->size != size_of(job->tag) ||
	    memcmp(job->data, expected, job->size) != 0)
		FAIL("torn: job %llu", (unsigned long long)job->tag);
	return &ledger->entries[job->tag];
}

void ledger_note_taken(const struct nudge_member *me, const struct nudge_job *job)
{
	struct entry *entry = entry_of(job);
	struct nudge_member_info info = NUDGE_MEMBER_INFO_INIT;
	nudge_id before = atomic_exchange(&entry->holder, nudge_self(me));

	if (before && nudge_describe(bus, before, &info) != -ESRCH)
		FAIL("job %llu was taken from a living holder", (unsigned long long)job->tag);
	EXPECT(!entry->done && entry->put != REFUSED);
	EXPECT_THAT(atomic_exchange(&entry->attempts, job->attempts), <, job->attempts);
	ledger->retaken += before != 0;
}

void ledger_plan_give_back(const struct nudge_job *job)
{
	entry_of(job)->holder = 0;
}

void ledger_note_worked(const struct nudge_job *job)
{
	entry_of(job)->worked = true;
}

void ledger_finish(struct nudge_member *me, const struct nudge_job *job)
{
	ledger_note_worked(job);
	OK(nudge_job_done(me, job));
	ledger->entries[job->tag].done = true;
}

bool ledger_undone(void)
{
	static uint32_t settled[PRODUCERS];

	for (int producer = 0; producer < PRODUCERS; producer++)
		for (uint32_t issued = ledger->issued[producer]; settled[producer] < issued;) {
			struct entry *entry =
				&ledger->entries[(size_t)producer * capacity + settled[producer]];
			enum fate_of_put put = entry->put;

			if (put == ACCEPTED && !entry->worked)
				return true;
			if (put == UNKNOWN && settled[producer] + 1 == issued)
				break;
			settled[producer]++;
		}
	return false;
}

struct ledger_totals ledger_totals(void)
{
	return (struct ledger_totals){ledger->accepted, ledger->retaken};
}
