/* counters.h: what the server counts for Prometheus. */
#ifndef SERVER_COUNTERS_H
#define SERVER_COUNTERS_H

/* These are rare enough for all processes to share one counter each, in the roster. */
enum event {
	CLIENT_ADMITTED,
	CLIENT_REFUSED, /* or dropped before it had logged in */
	LOST_BY_BACKLOG,
	LOST_BY_GAP,
	COMMIT_TIMED_OUT,
	WORKER_FAILED,
	BUS_REPLACED,
	EVENTS
};

#endif
