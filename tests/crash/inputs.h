/* SPDX-License-Identifier: MIT */
/*
 * inputs.h: a clock and random numbers that are the same in every trial.
 *
 * The victim must take the path that it took in the rehearsal, and the library's path depends on
 * both. The linker puts these in place of the C library's. The clock stands still until moved.
 */
#ifndef INPUTS_H
#define INPUTS_H

/* Call once in a trial, before any fork. */
void inputs_open(void);

void advance_clock(int milliseconds);

#endif
