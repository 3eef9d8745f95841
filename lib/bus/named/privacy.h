/*
 * privacy.h: refusing a named bus that another user could have planted, or of the wrong group.
 *
 * The rule is that of Linux's protected_regular, for every step of the path: where others may
 * write a directory, an entry in it must belong to us, to root or to that directory's owner. With
 * NUDGE_BUS_GROUP it may belong to that group. The path is not walked if the options accept
 * anybody's bus, or if it leads to a private bus of our own or root's, which nobody else can hear.
 */
#ifndef NUDGE_BUS_NAMED_PRIVACY_H
#define NUDGE_BUS_NAMED_PRIVACY_H

#include "nudge.h"

#define NO_SEGMENT_YET (-1)

/*
 * Checks the @directory that was opened by @path, and the fd of the @segment in it. Returns 0,
 * -EACCES, directory.h's RACED if the path has changed since, or the error of a step. It looks at
 * nothing else in the directory.
 */
int nu_privacy_check(const char *path, const struct nudge_bus_options *options, int directory,
                     int segment);

#endif
