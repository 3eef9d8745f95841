/* prometheus.h: metrics in the text format of Prometheus, version 0.0.4. */
#ifndef COMMON_PROMETHEUS_H
#define COMMON_PROMETHEUS_H

#include "common/buffer.h"

/* Start a metric. It is a counter if its @name ends in _total, and otherwise a gauge. */
void prometheus_describe(struct buffer *out, const char *name, const char *help);
/* Add a value, with one @label unless that is NULL. Its @text may be any bytes. */
void prometheus_sample(struct buffer *out, const char *name, const char *label, const char *text,
                       uint64_t value);

#endif
