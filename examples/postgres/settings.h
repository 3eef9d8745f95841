/* settings.h: the nudge.* parameters of postgresql.conf. */
#ifndef PG_NUDGE_SETTINGS_H
#define PG_NUDGE_SETTINGS_H

#include <nudge.h>

/* Only PostgreSQL writes these. The timeouts can change in a session, and the rest never do. */
extern struct settings {
	char *bus, *group; /* never NULL; no group is "" */
	int listeners;
	int max_batch;              /* KiB */
	int timeout, order_timeout; /* ms */
} settings;

/* For _PG_init(). Its error stops the server's start, if they could never lead to a bus. */
void settings_define(void);
/* How to open the bus, and to create it if it is missing. Not before MaxBackends is known. */
struct nudge_bus_options settings_bus_options(void);

#endif
