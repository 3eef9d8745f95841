/* kernel.h: the state of the stand-ins for system calls. */
#ifndef WEAK_KERNEL_H
#define WEAK_KERNEL_H

/* Puts the clock back, for a new run. */
void kernel_reset(void);

/* Moves it on by as long as a reminder takes, which it otherwise never reaches. */
void kernel_skip_to_reminder(void);

#endif
