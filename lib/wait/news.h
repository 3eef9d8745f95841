/* news.h: what a member waits for. It has news when any reason is raised for it. */
#ifndef NUDGE_WAIT_NEWS_H
#define NUDGE_WAIT_NEWS_H

#include "channel/read/reader.h"
#include "reason/pending.h"

/* The reasons that a take would find. Async-signal-safe. */
static inline uint64_t news_peek(const struct reader *reader)
{
	return pending_peek(reader->seat) | (reader_has_messages(reader) ? NUDGE_CHANNEL : 0);
}

#endif
