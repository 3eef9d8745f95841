/* SPDX-License-Identifier: MIT */
/* script.h: as much of damaged_segment.c's input as it takes to write one by hand. */
#ifndef SCRIPT_H
#define SCRIPT_H

#include <stddef.h>
#include <stdint.h>

#define MEMBERS 4

/* A step starts with the byte (kind * MEMBERS + member). */
#define DAMAGE 4    /* then: the segment's part, a word in it (2 bytes), how */
#define OVERWRITE 0 /* how; then 8 bytes */
#define CALL 10     /* then: a channel, a number, which call */

/* Two of a member's calls. */
#define PUT_JOB 13
#define DO_JOBS 14

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
