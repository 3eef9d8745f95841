/* prefork.c: a pre-forking daemon whose workers reload on demand and drop stale cache entries. */
#include <err.h>
#include <nudge.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define WORKERS 3
#define RELOAD NUDGE_REASON(0)
#define QUIT NUDGE_REASON(1)

static int must(int result)
{
	if (result < 0)
		errx(1, "%s", nudge_strerror(result));
	return result;
}

static void work(struct nudge_bus *bus, int number)
{
	struct nudge_member *me;
	struct nudge_message stale;
	uint64_t reasons = 0;

	must(nudge_join(bus, NULL, &me));
	must(nudge_subscribe(me, "cache/", NUDGE_PREFIX, NULL));
	must(nudge_publish(me, "ready", NULL, 0));
	while (!(reasons & QUIT)) {
		must(nudge_wait(me, NUDGE_FOREVER, &reasons));
		if (reasons & RELOAD)
			printf("worker %d reloads\n", number);
		while (must(nudge_receive(me, &stale)))
			printf("worker %d drops %s\n", number,
			       stale.flags & NUDGE_GAP ? "everything" : (const char *)stale.data);
		if (reasons & NUDGE_BARRIER)
			must(nudge_barrier_ack(me, nudge_barrier_due(me)));
	}
	nudge_leave(me);
	_exit(0);
}

int main(void)
{
	struct nudge_bus *bus;
	struct nudge_member *me;
	struct nudge_message message;
	uint64_t reasons, barrier;
	int status, failed = 0;

	setvbuf(stdout, NULL, _IOLBF, BUFSIZ);
	must(nudge_bus_create(NULL, &bus));
	must(nudge_join(bus, NULL, &me));
	must(nudge_subscribe(me, "ready", 0, NULL));
	for (int number = 1; number <= WORKERS; number++) {
		pid_t pid = fork();

		if (pid < 0)
			err(1, "fork");
		if (pid == 0)
			work(bus, number);
	}
	for (int ready = 0; ready < WORKERS; ready += must(nudge_receive(me, &message)))
		must(nudge_wait(me, NUDGE_FOREVER, &reasons));

	must(nudge_publish(me, "cache/user", "user 42", 7));
	must(nudge_barrier_start(me, RELOAD, &barrier));
	must(nudge_barrier_wait(me, barrier, NUDGE_FOREVER, NULL, 0));
	puts("every worker is up to date");

	must(nudge_broadcast(bus, QUIT));
	while (wait(&status) > 0)
		failed |= status;
	nudge_leave(me);
	nudge_bus_close(bus);
	return failed != 0;
}
