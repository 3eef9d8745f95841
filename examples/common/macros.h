/* macros.h: the few constants and shorthands that every program uses. */
#ifndef COMMON_MACROS_H
#define COMMON_MACROS_H

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

#define KIB 1024
#define MIB (1024 * KIB)

/* The exit status for a bad command line. */
#define EXIT_USAGE 2

/* Argument number @at is a printf() format, and its values follow it. */
#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

#endif
