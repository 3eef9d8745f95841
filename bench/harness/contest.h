/* contest.h: holds the contests of a scenario. */
#ifndef BENCH_CONTEST_H
#define BENCH_CONTEST_H

#include "scenario.h"

/* Hold every contest of @scenario. Return: the program's exit status. */
int contest_hold_all(const struct scenario *scenario);

/* For a scenario's hold_contests(): let the contenders take turns, and report. */
void contest_hold(const struct contest *contest);

#endif
