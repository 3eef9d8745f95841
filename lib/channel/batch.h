/* batch.h: messages gathered in private memory, already in the form that a record has. */
#ifndef NUDGE_CHANNEL_BATCH_H
#define NUDGE_CHANNEL_BATCH_H

#include "channel/writer.h"

/* Describes @batch for publishing on @bus, using @key as storage. -EINVAL if it is another's. */
int nu_batch_draft(const struct nudge_batch *batch, const struct nudge_bus *bus, struct key *key,
                   struct draft *draft);

#endif
