/* settings.h: the nudge.* parameters of postgresql.conf. */
#ifndef PG_NUDGE_SETTINGS_H
#define PG_NUDGE_SETTINGS_H

#include <nudge.h>

extern struct settings {
	char *bus, *group;
	int listeners;
	int max_batch;              /* KiB */
	int timeout, order_timeout; /* ms */
} settings;

/* Raises an error if they could never lead to a bus. */
void settings_define(void);
/* How to open the bus, and to create it if it is missing. */
struct nudge_bus_options settings_bus_options(void);

#endif
