/*
 * host.c: libnudge inside a PostgreSQL-like host, which owns the shared memory and SIGUSR1.
 *
 * The bus lies beside the host's own data, and each process maps them at its own address. One
 * process commits transactions. The other hears of them, and has a busy query cancelled.
 */
#include <inttypes.h>
#include <signal.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "must.h"

#define BUSY NUDGE_REASON(0)
#define CANCEL NUDGE_REASON(1)

struct shared {
	_Atomic uint64_t last_committed;
	alignas(64) unsigned char bus[];
};

static struct nudge_member *me; /* nudge_join() sets it before any signal can come */
static _Atomic uint64_t interrupts;

/* The host's handler, which may have other duties too. */
static void on_sigusr1(int number)
{
	interrupts |= nudge_take(me);
}

static void join(struct nudge_bus *bus)
{
	struct nudge_member_options options = {
		.size = sizeof options, .latch = NUDGE_LATCH_HOST_SIGNAL, .signal = SIGUSR1};

	must(nudge_join(bus, &options, &me));
}

static void leave(struct nudge_bus *bus)
{
	struct nudge_member *leaver = me;

	me = NULL; /* a late signal must not take from it */
	nudge_leave(leaver);
	nudge_bus_close(bus);
}

/* Reasons are taken both here and in the handler, so both collect them in one place. */
static void await(uint64_t reason)
{
	while (!(atomic_fetch_and(&interrupts, ~reason) & reason)) {
		uint64_t reasons;

		must(nudge_wait(me, NUDGE_FOREVER, &reasons));
		interrupts |= reasons;
	}
}

static struct shared *map(int fd, size_t size, const char *who)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	printf("%s maps the memory at %p\n", who, memory);
	return memory;
}

/* Whatever can fail comes before the host's own commit, so only the committed are announced. */
static void transact(struct nudge_bus *bus, struct shared *shared, uint64_t xid, bool succeeds)
{
	struct nudge_batch *batch;

	must(nudge_batch_create(bus, NUDGE_BATCH_FOLD, &batch));
	must(nudge_batch_add(batch, "accounts", "changed", 7, xid));
	must(nudge_prepare(me, batch, NUDGE_FOREVER));
	if (succeeds) {
		shared->last_committed = xid;
		nudge_commit(me);
	} else {
		nudge_abort(me);
	}
	nudge_batch_destroy(batch);
}

static void listener(struct nudge_bus *bus, struct shared *shared, nudge_id committer)
{
	struct nudge_message message;

	join(bus);
	must(nudge_subscribe(me, "accounts", 0, NULL));
	must(nudge_send(bus, committer, BUSY));
	while (!(interrupts & CANCEL))
		; /* a long query: it makes no call, and only the signal reaches it */
	puts("the query is cancelled");
	while (must(nudge_receive(me, &message)))
		if (message.flags & NUDGE_GAP)
			printf("a transaction on %s may have committed unannounced\n",
			       message.channel);
		else
			printf("transaction %" PRIu64 " of %" PRIu64 ": %s %s\n", message.tag,
			       shared->last_committed, message.channel, (const char *)message.data);
	leave(bus);
}

int main(void)
{
	struct sigaction action = {.sa_handler = on_sigusr1, .sa_flags = SA_RESTART};
	struct nudge_bus_options options = {
		.size = sizeof options, .flags = NUDGE_BUS_NO_EVENTFDS, .members = 8};
	struct nudge_bus *bus;
	struct shared *shared;
	FILE *file = tmpfile();
	size_t bus_size, size;
	nudge_id committer;
	int status;
	pid_t pid;

	setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
	sigaction(SIGUSR1, &action, NULL);
	must(nudge_bus_size(&options, &bus_size));
	size = sizeof *shared + bus_size;
	if (!file || ftruncate(fileno(file), (off_t)size) < 0)
		err(1, "shared memory");
	shared = map(fileno(file), size, "the committer");
	must(nudge_bus_place(shared->bus, bus_size, &options, &bus));
	join(bus);
	committer = nudge_self(me);

	pid = fork();
	if (pid < 0)
		err(1, "fork");
	if (pid == 0) {
		struct shared *moved = map(fileno(file), size, "the listener");
		struct nudge_bus *attached;

		must(nudge_bus_attach(moved->bus, bus_size, bus, &attached));
		leave(bus); /* in a child, this frees the inherited copies and nothing else */
		munmap(shared, size);
		listener(attached, moved, committer);
		_exit(0);
	}

	await(BUSY);
	for (uint64_t xid = 1; xid <= 3; xid++)
		transact(bus, shared, xid, xid != 2);
	must(nudge_broadcast(bus, CANCEL));
	if (waitpid(pid, &status, 0) < 0)
		err(1, "waitpid");
	leave(bus);
	fclose(file);
	return status != 0;
}
