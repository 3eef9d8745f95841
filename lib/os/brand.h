/*
 * brand.h: a number by which an open file of ours is told from one of the host's.
 * fd.h says why that is needed. Both calls are async-signal-safe.
 */
#ifndef NUDGE_OS_BRAND_H
#define NUDGE_OS_BRAND_H

#include <stdint.h>

/*
 * Brands the open file of @fd, and returns the brand. Where the system allows, files that are
 * branded with different @serial numbers are told apart too.
 */
int nu_brand_set(int fd, uint32_t serial);

/* Returns the brand of whatever is open as @fd now, or a negative errno. */
int nu_brand_of(int fd);

#endif
