/* cpus.h: the processors that the benchmark may use, which taskset can narrow. */
#ifndef BENCH_CPUS_H
#define BENCH_CPUS_H

int cpus_count(void);

/* Keep the calling thread, and no other, on processor @index modulo their count. */
void cpus_pin(int index);

#endif
