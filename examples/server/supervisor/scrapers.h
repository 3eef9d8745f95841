/* scrapers.h: answers Prometheus at --metrics-port. */
#ifndef SERVER_SCRAPERS_H
#define SERVER_SCRAPERS_H

#include "common/buffer.h"
#include "process/server.h"

enum {
	MAX_SCRAPERS = 8 /* one more takes the place of the oldest, so none needs a deadline */
};

struct scrapers {
	int listening; /* or -1 */
	bool paused;   /* accepting has failed, so scrapers_resume() is due after a while */
	struct nudge_waitset *set; /* in which our events, and no others, have data */
	unsigned next;
	struct scraper {
		int fd; /* or -1 */
		struct buffer request;
	} slots[MAX_SCRAPERS];
};

void scrapers_init(struct scrapers *scrapers);
/* These two return false having logged why. Without --metrics-port, they do nothing. */
bool scrapers_open(struct scrapers *scrapers, const struct config *config);
bool scrapers_watch(struct scrapers *scrapers, struct nudge_waitset *set);

void scrapers_event(struct scrapers *scrapers, const struct nudge_event *event,
                    const struct server *server);
void scrapers_resume(struct scrapers *scrapers);
/* This leaves the wait set alone, so a new worker can close its copies with it. */
void scrapers_close(struct scrapers *scrapers);

#endif
