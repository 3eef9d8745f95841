/*
 * writer.h: a member as a writer of the log, and one attempt to publish.
 *
 * It takes two steps. Staging finds room and writes the record where nobody looks. The commit then
 * makes it part of the log. A prepare does the first, and leaves the second for later.
 *
 * Nothing here waits: member/room.h does that after a refusal. Before a publish or a prepare, the
 * caller checks that no batch is prepared and that the content is within the bus's limits.
 */
#ifndef NUDGE_CHANNEL_WRITE_WRITER_H
#define NUDGE_CHANNEL_WRITE_WRITER_H

#include "channel/write/allowance.h"
#include "channel/write/extent.h"

/* What to publish, on the channel or channels that the writer's audience has selected. */
struct content {
	bool is_prebuilt;      /* it is a struct nudge_batch, and not one message */
	struct messages batch; /* if so, its messages, of which there may be none */

	/* If not, the message. */
	const void *data;
	size_t size;
	uint64_t tag;
};

/* Between calls `staged` is NULL and `large` holds nothing, unless a batch is `prepared`. */
struct writer {
	const struct seat *seat;

	struct extent small; /* the one block that we are filling, which stays locked */
	uint32_t used;       /* bytes of it */
	uint64_t end;        /* the position after its last record */
	struct extent large; /* for a record that is larger than a block; locked until its commit */

	struct record *staged; /* written, and not yet committed */
	uint32_t staged_size;
	bool prepared; /* with nothing staged, if the batch was empty */

	struct allowance allowance;
	struct refusal refusal; /* the latest */
	struct audience audience;
};

/*
 * Allocates, for a @seat that need not have its slot yet. Close it even after a failure. A child
 * may close its copy.
 */
int nu_writer_open(struct writer *writer, const struct seat *seat);
void nu_writer_close(struct writer *writer);

/* Returns how many readers could not be woken, or an error. After -EAGAIN, see the refusal. */
int nu_writer_publish(struct writer *writer, const struct content *content);

/* The same for one message. It is compiled apart, so that it makes no test of the content. */
int nu_writer_publish_message(struct writer *writer, const void *data, size_t size, uint64_t tag);

/* Stages @content, which must be prebuilt. Returns 0, or an error as a publish does. */
int nu_writer_prepare(struct writer *writer, const struct content *content);

/*
 * These two end a prepare, and do nothing if there is none. The commit cannot be refused, and
 * returns what a publish does.
 */
int nu_writer_commit(struct writer *writer);
void nu_writer_abort(struct writer *writer);

static inline void writer_forget_refusal(struct writer *writer)
{
	writer->refusal = (struct refusal){0};
}

/* For a member that is leaving: publishes a prepared batch as gaps, and unlocks the block. */
void nu_writer_stop(struct writer *writer);

#endif
