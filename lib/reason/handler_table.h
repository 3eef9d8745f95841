/*
 * handler_table.h: a member's handlers, which any thread may change while another dispatches.
 *
 * RCU lets a thread copy with no lock, inside a read section. A writer can wait for a grace period,
 * which ends when every read section that was open at its start has closed. A dispatch copies the
 * entries that it needs in that way, and calls them outside: they may fork, block or never return.
 *
 * [handler] An entry is written, then its bit is set in `enabled`; a dispatch acquires the bits
 * before it copies. The entry is written again only when no dispatch can be copying it, so nothing
 * has to be allocated. Whoever gives an entry up releases its bit, and the next user acquires.
 */
#ifndef NUDGE_REASON_HANDLER_TABLE_H
#define NUDGE_REASON_HANDLER_TABLE_H

#include "nudge.h"
#include "reason/frame.h"

#define REASONS 64

struct handler {
	nudge_handler *function;
	void *data;
};

/* Each mask has a bit for each entry. An entry that is enabled or retired is also reserved. */
struct handler_table {
	shared64 reserved; /* not free for a new handler */
	shared64 enabled;  /* to be called */
	shared64 retired; /* removed from inside a handler, so a dispatch may still be copying it */
	struct handler entries[REASONS];
};

/* Makes nu_handler_table_copy() and the frames async-signal-safe on this thread. */
int nu_handler_table_enlist_thread(void);

/* Whether @reason is one bit that can have a handler. Adding and removing require that. */
bool nu_handler_table_can_handle(uint64_t reason);

/*
 * nudge_on() and nudge_off(), for a table whose handlers run in @frame. Either may block until
 * other threads' handlers return, so neither is async-signal-safe. A child may remove.
 */
int nu_handler_table_add(struct handler_table *table, const struct frame *frame, uint64_t reason,
                         struct handler handler);
int nu_handler_table_remove(struct handler_table *table, const struct frame *frame,
                            uint64_t reason);

/* The reasons that have a handler now. */
static inline uint64_t handler_table_enabled(const struct handler_table *table)
{
	return LOAD(table->enabled, seq_cst); /* [handler] [running] */
}

/* Copies the handlers of @reasons, and returns which had one. Call it inside nu_frame_call(). */
uint64_t nu_handler_table_copy(struct handler_table *table, uint64_t reasons,
                               struct handler copies[REASONS]);

#endif
