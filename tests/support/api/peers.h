/*
 * peers.h: the other processes of a test, most of which are members of its bus.
 *
 *	if (spawn(&peer)) {
 *		ready(join());
 *		...
 *		finish();
 *	}
 *	await_exit(&peer);
 */
#ifndef SUPPORT_API_PEERS_H
#define SUPPORT_API_PEERS_H

#include <stdbool.h>
#include <sys/types.h>

#include <nudge.h>

struct peer {
	pid_t pid; /* 0 once it has been buried */
	nudge_id id;
};

/* Fork. True in the child; false in the parent, once the child has called ready() or finish(). */
bool spawn(struct peer *peer);
void ready(const struct nudge_member *me); /* @me, unless NULL, gives the peer's id */
_Noreturn void finish(void);               /* exit with 0, without leaving the bus */

/* Be ready, wait as @me, and finish if the wait gives exactly @reasons. */
_Noreturn void finish_when_woken(struct nudge_member *me, uint64_t reasons);

/* In place of ready(): run a program that does nothing. spawn() returns once that has started. */
_Noreturn void ready_in_another_program(const struct nudge_member *me);

/* In place of ready(): go no further than the parent says, by trace.h. Linux only. */
void ready_to_be_traced(const struct nudge_member *me);

void await_asleep(const struct peer *peer);

/* Wait until @peer has called finish(), and bury it. */
void await_exit(struct peer *peer);

void stop_peer(const struct peer *peer);
void resume_peer(const struct peer *peer);

/* Kill @peer, and leave it a zombie; or bury it too, and return the pid that it had. */
void make_zombie(const struct peer *peer);
pid_t kill_peer(struct peer *peer);

/* == Peers that many tests need == */

/* A member that listens to @channel, unless that is NULL, and then does nothing. */
struct peer idle_peer(const char *channel);

/* A member that prepares a batch for @channel, and then does nothing. */
struct peer prepared_peer(const char *channel);

/* A member that is asleep on the latch under test. It must be woken with exactly @reasons. */
struct peer waiting_peer(uint64_t reasons);

/* A member of @channel that is asleep in the way under test. It exits once it has had @reasons. */
struct peer sleeping_peer(const char *channel, uint64_t reasons);

/* Have a child join and leave. Hangs if any lock of the library or of liburcu was left held. */
void fork_and_join(void);

#endif
