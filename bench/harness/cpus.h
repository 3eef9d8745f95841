/* cpus.h: the processors that the benchmark may use, which taskset can narrow. */
#ifndef BENCH_CPUS_H
#define BENCH_CPUS_H

int processor_count(void);

/* Keep the calling thread, and no other, on the @index-th of them, counting round. */
void pin_to_processor(int index);

#endif
