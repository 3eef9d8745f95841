/* cpus.h: choosing the CPU on which a process, and its later children, run. Linux only. */
#ifndef SUPPORT_CPUS_H
#define SUPPORT_CPUS_H

/* How many CPUs this process may use. */
unsigned count_cpus(void);

/* Run only on the @nth of those, from 0; or only on the one that it is running on. */
void pin_to_cpu(unsigned nth);
void pin_to_present_cpu(void);

#endif
