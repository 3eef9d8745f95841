/* carrier.h: a way to get jobs from one producer to many workers, behind one interface. */
#ifndef BENCH_CARRIER_H
#define BENCH_CARRIER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_WORKERS 200
#define JOB_SIZE 64       /* its stamp, repeated */
#define STOP 0            /* the stamp that sends one worker home */
#define JOBS_WAITING 1024 /* that each carrier is asked to have room for */

/* The roles that are not a worker's index. */
enum {
	PRODUCER = -1,
	COLLECTOR = -2
};

/* Whether the workers of this trial do. */
extern bool acknowledges;

struct carrier {
	/* In the parent. Return: NULL, or why the contender is skipped. */
	const char *(*open)(void);
	void (*join)(int role);
	void (*leave)(void);

	/* A put may be held back until the next flush, if there is one. */
	void (*put)(const void *job);
	void (*flush)(void);

	/* Wait for a job. It is valid until the acknowledgement, which may be held back too. */
	const void *(*take)(size_t *size);
	void (*acknowledge)(uint64_t stamp);

	/* If acknowledgements are messages: wait for the next, in a process of its own. */
	uint64_t (*collect)(void);
};

/* One whose library was missing at build time has no functions. */
extern const struct carrier nudge_carrier, futex_carrier, mqueue_carrier, zeromq_carrier,
	redis_carrier;

#endif
