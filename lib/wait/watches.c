/* watches.c: hearing that a member has gone. */
#include "wait/watches.h"

#include <stdlib.h>

#include "os/poller.h"
#include "reap/departures.h"
#include "reap/reap.h"

struct watch {
	nudge_id member;
	void *data;
	exit_source source; /* NO_FD if the member has to be probed */
};

static struct watch *find(const struct watches *watches, nudge_id member)
{
	for (uint32_t i = 0; i < watches->count; i++)
		if (watches->list[i].member == member)
			return &watches->list[i];
	return NULL;
}

/* Two members of one process may share a source, which then stays until both are done with it. */
static void release_source(struct watches *watches, struct watch *watch, bool inherited)
{
	exit_source source = watch->source;

	if (!fd_exists(source))
		return;
	watch->source = NO_FD;
	for (uint32_t i = 0; i < watches->count; i++)
		if (watches->list[i].source.number == source.number)
			return;
	nu_poller_unwatch(watches->poller, source, inherited);
}

static void drop(struct watches *watches, struct watch *watch, bool inherited)
{
	release_source(watches, watch, inherited);
	*watch = watches->list[--watches->count];
	if (watches->count || inherited || seat_check(watches->seat))
		return;
	departures_stop_watching(watches->seat);
	watches->next_probe = NEVER;
}

static int make_room(struct watches *watches)
{
	if (watches->count < watches->capacity)
		return 0;
	uint32_t capacity = 2 * watches->capacity + 4;
	struct watch *list = realloc(watches->list, capacity * sizeof *list);

	if (!list)
		return -ENOMEM;
	watches->list = list;
	watches->capacity = capacity;
	return 0;
}

int nu_watches_add(struct watches *watches, nudge_id member, void *data)
{
	const struct seat *seat = watches->seat;

	if (find(watches, member))
		return -EEXIST;
	if (!slot_find(seat->bus, member))
		return -ESRCH;
	if (make_room(watches))
		return -ENOMEM;
	pid_t pid = nu_ticket_checked_pid(seat->bus, member);
	struct watch *watch = &watches->list[watches->count++];

	*watch = (struct watch){.member = member, .data = data};
	if (pid > 0) /* without a pid, or if this fails, `source` stays NO_FD */
		nu_poller_watch(watches->poller, pid, &watch->source);
	departures_watch(seat, member);
	/* If it is alive now, the source is of the right process, and its going will wake us. */
	int gone_or_error = nu_reap_if_dead(seat, member);

	if (gone_or_error) {
		drop(watches, watch, false);
		return gone_or_error < 0 ? gone_or_error : -ESRCH;
	}
	if (!fd_exists(watch->source))
		watches->next_probe = deadline_or_probe(watches->next_probe);
	return 0;
}

int nu_watches_remove(struct watches *watches, nudge_id member)
{
	struct watch *watch = find(watches, member);

	if (!watch)
		return -ENOENT;
	drop(watches, watch, false);
	return 0;
}

void nu_watches_free(struct watches *watches, bool inherited)
{
	while (watches->count)
		drop(watches, &watches->list[0], inherited);
	free(watches->list);
}

/* Only a lifeline can prove a death, and it may outlast the report a little: so begin to probe. */
void nu_watches_note_exit(struct watches *watches, int number)
{
	for (uint32_t i = 0; i < watches->count; i++)
		if (watches->list[i].source.number == number) {
			release_source(watches, &watches->list[i], false);
			watches->next_probe = AT_ONCE;
		}
}

bool nu_watches_need_look(const struct watches *watches)
{
	return watches->count && (watches->unfinished ||
	                          departures_count(watches->seat->bus) != watches->departures ||
	                          deadline_passed(watches->next_probe));
}

static void probe(struct watches *watches)
{
	watches->next_probe = NEVER;
	for (uint32_t i = 0; i < watches->count; i++)
		if (!fd_exists(watches->list[i].source) &&
		    nu_reap_if_dead(watches->seat, watches->list[i].member) <= 0)
			watches->next_probe = deadline_or_probe(watches->next_probe);
}

void nu_watches_report(struct watches *watches, struct events *events)
{
	const struct nudge_bus *bus = watches->seat->bus;

	if (!nu_watches_need_look(watches))
		return;
	if (deadline_passed(watches->next_probe))
		probe(watches);
	watches->departures = departures_count(bus);
	/* It goes backwards, because dropping a watch moves the last one into its place. */
	for (uint32_t i = watches->count; i-- && events_room(events);) {
		struct watch *watch = &watches->list[i];

		if (slot_find(bus, watch->member))
			continue;
		events_add(events,
		           (struct nudge_event){watch->data, watch->member, -1, NUDGE_GONE});
		drop(watches, watch, false);
	}
	watches->unfinished = !events_room(events);
}
