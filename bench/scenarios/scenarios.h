/* scenarios.h: what nudge-bench can measure. Only the storm is built on every platform. */
#ifndef BENCH_SCENARIOS_H
#define BENCH_SCENARIOS_H

#include "harness/scenario.h"

extern const struct scenario storm_scenario, roundtrip_scenario, stream_scenario, idle_scenario,
	stalled_scenario, trickle_scenario, loop_scenario, server_scenario, jobs_scenario;

#endif
