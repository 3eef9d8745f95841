/*
 * roster.c: keeps the clients' records. One compare-and-swap takes a record, so a worker that is
 * killed leaves nothing locked.
 */
#include "process/roster.h"

#include <sys/mman.h>

#include "common/random.h"

/* A made-up pid is above any real one, so that kill(pg_backend_pid()) can hit nobody. */
enum {
	FIRST_MADE_UP_PID = 1 << 23,
	MADE_UP_PIDS = 1 << 30
};

struct roster *roster_create(unsigned workers, unsigned clients)
{
	size_t size = sizeof(struct roster) + workers * sizeof(struct worker_record) +
	              clients * (sizeof(struct activity) + sizeof(struct client_record));
	struct roster *roster =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANON, -1, 0);

	if (roster == MAP_FAILED)
		return NULL;
	roster->worker_count = workers;
	roster->client_count = clients;
	roster->activities = (struct activity *)(roster->workers + workers);
	roster->clients = (struct client_record *)(roster->activities + clients);
	/* Servers that share a bus should not make up the same pids. */
	roster->next_pid = (unsigned)random_number();
	return roster;
}

struct client_record *roster_add_client(struct roster *roster, struct worker_record *worker,
                                        int pid)
{
	unsigned start = roster->next_client;

	for (unsigned i = 0; i < roster->client_count; i++) {
		unsigned index = (start + i) % roster->client_count;
		struct client_record *client = &roster->clients[index];
		struct worker_record *nobody = NULL;

		if (client->worker ||
		    !atomic_compare_exchange_strong(&client->worker, &nobody, worker))
			continue;
		roster->next_client = index + 1;
		roster->activities[index].backlog = roster->activities[index].unsent = 0;
		client->secret = (unsigned)random_number();
		client->pid =
			pid ? pid : FIRST_MADE_UP_PID + (int)(roster->next_pid++ % MADE_UP_PIDS);
		return client;
	}
	return NULL;
}

void roster_remove_client(struct client_record *client)
{
	client->pid = 0;
	client->by_password = false;
	client->worker = NULL;
}

void roster_remove_clients_of(struct roster *roster, const struct worker_record *worker)
{
	for (unsigned i = 0; i < roster->client_count; i++)
		if (roster->clients[i].worker == worker)
			roster_remove_client(&roster->clients[i]);
}

void roster_cancel(struct roster *roster, struct nudge_bus *bus, int pid, unsigned secret,
                   bool trusted)
{
	for (unsigned i = 0; i < roster->client_count; i++) {
		struct client_record *client = &roster->clients[i];
		const struct worker_record *worker = client->worker;

		if (worker && client->pid == pid && client->secret == secret &&
		    (trusted || client->by_password)) {
			client->cancelled = true;
			nudge_send(bus, worker->member, REASON_CANCEL);
		}
	}
}
