/* batch.h: messages gathered in private memory, already in the form that a record has. */
#ifndef NUDGE_CHANNEL_BATCH_H
#define NUDGE_CHANNEL_BATCH_H

#include "channel/writer.h"

/* Describes @batch and aims @me's audience at it. -EINVAL if it was made for another bus. */
int nu_batch_draft(const struct nudge_batch *batch, struct nudge_member *me, struct draft *draft);

#endif
