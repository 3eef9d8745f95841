/* batch.h: messages gathered in private memory, already in the form that a record has. */
#ifndef NUDGE_CHANNEL_WRITE_BATCH_H
#define NUDGE_CHANNEL_WRITE_BATCH_H

#include "channel/write/writer.h"

/*
 * Fills in @content, which then points into @batch, and selects its channel or channels for
 * @audience. Returns -EINVAL if @batch is NULL or was made for another bus.
 */
int nu_batch_select(const struct nudge_batch *batch, struct audience *audience,
                    struct content *content);

#endif
