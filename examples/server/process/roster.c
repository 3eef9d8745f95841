/* roster.c: a seat is taken by one compare-and-swap, so a killed worker leaves nothing locked. */
#include "process/roster.h"

#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

/* Above any real process id, so that kill(pg_backend_pid()) can hit nobody. */
enum {
	FIRST_MADE_UP_PID = 1 << 23,
	MADE_UP_PIDS = 1 << 30
};

static unsigned random_number(void)
{
	unsigned number = 0;

	getentropy(&number, sizeof number);
	return number;
}

struct roster *roster_create(unsigned posts, unsigned seats)
{
	size_t size =
		sizeof(struct roster) + posts * sizeof(struct post) + seats * sizeof(struct seat);
	struct roster *roster =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANON, -1, 0);

	if (roster == MAP_FAILED)
		return NULL;
	roster->post_count = posts;
	roster->seat_count = seats;
	roster->seats = (struct seat *)(roster->posts + posts);
	/* Servers that share a bus should not give out the same numbers. */
	roster->next_pid = random_number();
	return roster;
}

struct seat *roster_seat(struct roster *roster, struct post *post, int pid)
{
	unsigned start = roster->next_seat;

	for (unsigned i = 0; i < roster->seat_count; i++) {
		unsigned index = (start + i) % roster->seat_count;
		struct seat *seat = &roster->seats[index];
		struct post *nobody = NULL;

		if (seat->post || !atomic_compare_exchange_strong(&seat->post, &nobody, post))
			continue;
		roster->next_seat = index + 1;
		seat->secret = random_number();
		seat->pid =
			pid ? pid : FIRST_MADE_UP_PID + (int)(roster->next_pid++ % MADE_UP_PIDS);
		return seat;
	}
	return NULL;
}

void seat_leave(struct seat *seat)
{
	seat->pid = 0;
	seat->post = NULL;
}

void roster_evict(struct roster *roster, const struct post *post)
{
	for (unsigned i = 0; i < roster->seat_count; i++)
		if (roster->seats[i].post == post)
			seat_leave(&roster->seats[i]);
}

void roster_cancel(struct roster *roster, struct nudge_bus *bus, int pid, unsigned secret)
{
	for (struct seat *seat = roster->seats; seat < roster->seats + roster->seat_count; seat++) {
		const struct post *post = seat->post;

		if (post && seat->pid == pid && seat->secret == secret) {
			seat->cancelled = true;
			nudge_send(bus, post->member, REASON_CANCEL);
		}
	}
}
