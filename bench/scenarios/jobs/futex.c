/*
 * futex.c: the least that one job at a time can cost: a mailbox and a futex for each worker. Every
 * job goes to the first, whose caches are thus warm, and each stop to the next.
 */
#include <linux/futex.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "carrier.h"
#include "harness/crew.h"

static struct mailbox {
	OWN_LINE atomic_uint puts;
	char job[JOB_SIZE];
} * mailboxes, *mailbox;

static unsigned taken;

static const char *open_mailboxes(void)
{
	mailboxes = crew_memory((MAX_WORKERS + 1) * sizeof *mailboxes);
	return NULL;
}

static void join(int role)
{
	mailbox = &mailboxes[role == PRODUCER ? 0 : role];
}

static void leave(void)
{
}

static void put(const void *job)
{
	uint64_t stamp;

	memcpy(mailbox->job, job, JOB_SIZE);
	mailbox->puts++;
	syscall(SYS_futex, &mailbox->puts, FUTEX_WAKE, 1);
	memcpy(&stamp, job, sizeof stamp);
	mailbox += stamp == STOP && mailbox < mailboxes + MAX_WORKERS;
}

static const void *take(size_t *size)
{
	while (mailbox->puts == taken)
		syscall(SYS_futex, &mailbox->puts, FUTEX_WAIT, taken, NULL);
	taken++;
	*size = JOB_SIZE;
	return mailbox->job;
}

const struct carrier futex_carrier = {
	.open = open_mailboxes, .join = join, .leave = leave, .put = put, .take = take};
