/* SPDX-License-Identifier: MIT */
/*
 * ledger.h: the evidence of every job, which holds wherever a producer or a worker is killed.
 *
 * A take fails the test if the job is torn, was refused, has been done, or is held by a member that
 * is still there. ledger_undone() finds the jobs that were accepted and that nobody has worked on.
 */
#ifndef LEDGER_H
#define LEDGER_H

#include <stdbool.h>

#include <nudge_jobs.h>

#define QUEUE "work"
#define PRODUCERS 16
#define JOB_SIZE 200 /* at most */

/* Call once, before any fork. Each producer may then put @capacity jobs. */
void ledger_open(uint32_t capacity);

bool ledger_has_room(int producer);

/* The steps of a put, of which only the second calls the library. It returns that call's result. */
void ledger_plan_put(int producer);
int ledger_put_planned(struct nudge_member *me, int64_t timeout);
void ledger_note_put(int result);

/* All three. The only error is -EAGAIN. */
int ledger_put(struct nudge_member *me, int producer, int64_t timeout);

/* These come after a take, before a give-back, and before and after nudge_job_done(). */
void ledger_note_taken(const struct nudge_member *me, const struct nudge_job *job);
void ledger_plan_give_back(const struct nudge_job *job);
void ledger_note_worked(const struct nudge_job *job);
void ledger_finish(struct nudge_member *me, const struct nudge_job *job); /* also makes the call */

/* Whether an accepted job has yet to be worked on. One process asks. */
bool ledger_undone(void);

struct ledger_totals {
	uint64_t accepted;
	uint64_t retaken; /* from a holder that had gone */
};

struct ledger_totals ledger_totals(void);

#endif
