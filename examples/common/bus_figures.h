/* bus_figures.h: a bus's counters and limits, by name. */
#ifndef COMMON_BUS_FIGURES_H
#define COMMON_BUS_FIGURES_H

#include <nudge.h>

#include "common/buffer.h"

enum {
	BUS_FIGURES = 21
};

struct bus_figure {
	const char *name; /* as in nudge.h */
	uint64_t value;
	const char *metric, *help; /* for Prometheus */
};

/* Returns 0 or a negative errno. */
int bus_figures_read(const struct nudge_bus *bus, struct bus_figure figures[BUS_FIGURES]);
/* Write them for Prometheus, labelled with the bus's @path unless that is NULL. */
void bus_figures_export(struct buffer *out, const struct bus_figure figures[BUS_FIGURES],
                        const char *path);

#endif
