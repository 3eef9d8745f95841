/*
 * upgrade.h: converting a named bus of format 1, while processes of 1.0.0 may be opening it.
 *
 * The new segment goes after the old one in the same file, so it keeps its owner, group and mode
 * whoever converts it, and no word that 1.0.0 could still write is ever used again. The old
 * header's version word says how far the work has got. 1.0.0 refuses every value but the first.
 *
 *	1 <--> CLOSED --> SEALING --> DESERTED --> the current version
 *
 * 1         Look for users. If there is one, touch nothing.
 * CLOSED    Look again, for one that got in before the closing. If there is one, go back.
 * SEALING   No member was found, but a handle may have been missed. Seal each slot that has no
 *           living owner, so that nobody can join, and fail if one has.
 * DESERTED  Nobody has the file open, so every slot may be sealed.
 *
 * With the slots sealed the position is final, and the new segment is set up. Anyone may take the
 * next step, and a step that comes late changes nothing, so no converter has to be waited for.
 *
 * Only a lease finds every user. On a system that has none, a handle with no member is missed, and
 * so is a member that has lost its lifeline. Those are left alone in the old segment.
 *
 * [upgrade] A converter closes the version word, then looks for open files. 1.0.0 opens the file,
 * then reads that word. The word is seq_cst, and gets its last value once the segment is whole.
 */
#ifndef NUDGE_BUS_NAMED_UPGRADE_H
#define NUDGE_BUS_NAMED_UPGRADE_H

#include "os/lock_file.h"

/* Whether the file @fd has a bus of format 1, or one whose conversion is unfinished. */
bool nu_upgrade_is_due(int fd);

/*
 * Converts the bus in @file, which is open for reading only, since an open for writing looks like
 * a user. Returns 0, -EPROTONOSUPPORT if the bus is or may be in use, RACED or another error.
 * A step may sleep for a second or two if another converter is stopped.
 */
int nu_upgrade_bus(const struct lock_file *file);

#endif
