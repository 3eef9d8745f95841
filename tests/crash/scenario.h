/* SPDX-License-Identifier: MIT */
/* scenario.h: what the single-step test steps through, and in which surroundings. */
#ifndef SCENARIO_H
#define SCENARIO_H

#include "duties.h"

/* How the victim and the sleeper are woken. */
struct manner {
	const char *name;
	uint32_t latch;
	enum waiting waiting;
	bool named; /* the bus is, and each process opens it for itself */
};

/* The buses on which a scenario runs. */
enum buses {
	ANONYMOUS_ONLY,
	NAMED_TOO,
	NAMED_ONLY
};

/* One call of the library, and what the others do around it. Only `name` and `call` are needed. */
struct scenario {
	const char *name;

	/* Its manners. By default there is one: an anonymous bus, and a polled eventfd. */
	bool on_every_latch;
	bool on_futex;
	enum buses buses;

	/* Its bus. */
	bool low_limit;         /* a member is behind before the log is full */
	bool one_backlog_block; /* one lagging member uses up the backlogs' memory */

	/* Its victim. */
	bool outsider;  /* does not join beforehand */
	uint32_t flags; /* for its join */
	unsigned hears; /* a bit for each channel that it subscribes to */

	/* Its trials. */
	bool must_strand; /* some kill must leave the sleeper asleep with MARK pending */
	bool every_pass;  /* the race is in a later pass through some code, so sample them all */
	bool costly; /* a run with no arguments leaves it out; with NAMED_TOO, only that half */

	/* Its course, in this order. Each comment says who runs the function. */
	void (*arrange)(void);     /* survivors, once the victim has joined */
	void (*approach)(void);    /* victim */
	void (*call)(void);        /* victim, step by step */
	void (*open_late)(void);   /* survivors, who until now have no bus */
	void (*meanwhile)(void);   /* survivors, with the victim stopped or dead */
	void (*before_wrap)(void); /* survivors, each time that they are about to wrap the log */
	void (*conclude)(void);    /* victim, if it is resumed; it then does its duties */
	void (*verify)(void);      /* survivors, once all is quiet; laggards read after this */
};

/* The lists in scenarios/. Each ends with a nameless entry. */
extern const struct scenario reason_scenarios[], publish_scenarios[], reclaim_scenarios[],
	room_scenarios[], receive_scenarios[], member_scenarios[], named_scenarios[],
	gap_scenarios[], job_scenarios[];

#endif
