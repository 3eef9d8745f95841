/* compiler.h: hints that change how fast the code runs, and never what it does. */
#ifndef NUDGE_BASE_COMPILER_H
#define NUDGE_BASE_COMPILER_H

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

/* Keeps a rare path out of the function that calls it, which then saves fewer registers. */
#define NOINLINE __attribute__((noinline))

/* Inlines all that a function calls in its own file, for a path on which each call would show. */
#define FLATTEN __attribute__((flatten))

#endif
