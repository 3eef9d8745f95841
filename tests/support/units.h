/* units.h: sizes, durations and the length of an array. Time is in nanoseconds, as in nudge.h. */
#ifndef SUPPORT_UNITS_H
#define SUPPORT_UNITS_H

#include <stdint.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

#define KIB 1024u
#define MIB (1024u * KIB)

#define US INT64_C(1000)
#define MS (1000 * US)
#define SECOND (1000 * MS)

#endif
