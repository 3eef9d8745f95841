/* SPDX-License-Identifier: MIT */
/*
 * extremes.c: runs the fuzz target without libFuzzer. Each word of the header, a slot and a queue
 * in turn gets each value at which arithmetic wraps, and the members then go on using the bus.
 */
#include <stdio.h>
#include <unistd.h>

#include "bus/segment.h"
#include "script.h"

enum part {
	HEADER,
	SLOTS,
	QUEUE_HEADS = 6,
	CELL_WORDS = 8,
	CELLS = 10
};

#define DRAIN(member) (CALL * MEMBERS + (member)), 0, 0, 0
#define PUBLISH(member, pairs) (CALL * MEMBERS + (member)), 0, (pairs), 2
#define JOBS(member, call) (CALL * MEMBERS + (member)), 0, 7, (call)

static void try(enum part part, uint8_t word, uint64_t value)
{
	uint8_t script[] = {DAMAGE * MEMBERS,
	                    part,
	                    word,
	                    0,
	                    OVERWRITE,
	                    0,
	                    0,
	                    0,
	                    0,
	                    0,
	                    0,
	                    0,
	                    0,
	                    DRAIN(1),
	                    PUBLISH(3, 150),
	                    DRAIN(0),
	                    PUBLISH(0, 0),
	                    JOBS(3, PUT_JOB),
	                    JOBS(1, DO_JOBS),
	                    JOBS(3, PUT_JOB),
	                    JOBS(2, DO_JOBS)};

	for (int i = 0; i < 8; i++)
		script[5 + i] = (uint8_t)(value >> 8 * i);
	printf("part %d, word %u: %#llx\n", part, word, (unsigned long long)value);
	fflush(stdout);
	alarm(120); /* an endless loop */
	LLVMFuzzerTestOneInput(script, sizeof script);
}

int main(void)
{
	const uint64_t values[] = {0,
	                           UINT32_MAX,
	                           UINT64_C(1) << 40,
	                           UINT64_C(1) << 61,
	                           UINT64_C(1) << 63 | 2,
	                           UINT64_MAX - 1,
	                           UINT64_MAX};

	for (size_t i = 0; i < sizeof values / sizeof *values; i++) {
		for (size_t word = 0; word < sizeof(struct header) / 8; word++)
			try(HEADER, word, values[i]);
		for (size_t word = 0; word < sizeof(struct slot) / 8; word++)
			try(SLOTS, word, values[i]);
		for (size_t word = 0; word < sizeof(struct queue_head) / 8; word++)
			try(QUEUE_HEADS, word, values[i]);
		for (size_t word = 0; word < sizeof(struct cell) / 8; word++) {
			try(CELL_WORDS, word, values[i]);
			try(CELLS, word + 2 * LINE / 8, values[i]); /* the first that waits */
		}
	}
	return 0;
}
