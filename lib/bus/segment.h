/*
 * segment.h: what lies in shared memory.
 *
 *	header | slots | bitmaps | allowances | log | labels | readers | filter |
 *	queue heads | crews | cell words | blocks | cells
 *
 * The format is this file, record.h, layout.c, the packed words, the backlog's pieces, and a key's
 * hash and rows. Any change to them is a new format, except for a new word in unused bytes whose
 * zero means "nothing to do". A word's comment names the file that explains it.
 *
 * Zero is the initial state of all but the header's first line, its last options, and the blocks
 * and cells, which are never read before they are written. The last blocks are the backlog's, and
 * most of those are never touched.
 *
 * The segment holds no pointers, and nothing in it is trusted: each process works out the offsets
 * from its own checked copy of the limits, and checks every index that it reads.
 */
#ifndef NUDGE_BUS_SEGMENT_H
#define NUDGE_BUS_SEGMENT_H

#include <stdalign.h>

#include "base/atomics.h"
#include "nudge.h"

#define SEGMENT_MAGIC "libnudge"
#define SEGMENT_VERSION 2

#define LINE 64 /* bytes in a cache line */
#define BLOCK_SIZE 16384
#define MAX_MEMBERS 32768
#define MAX_WORDS (MAX_MEMBERS / 64) /* in a bitmap of slots */
#define MAX_BATCH (64 << 20)
#define MAX_QUEUES 256
#define CELL_HAS_JOB 0x2u /* in a cell's word: job/ring.h */
#define PENDING_MASKS 4
#define WATCHER_BITS 512
#define REGIONS 256   /* of the filter; the rows of one channel all lie in one */
#define LARGE_SPANS 4 /* the large pool holds this many of the largest batches */

/* Each feeds a field of struct nudge_stats, and member/stats.c shows which. */
enum counter {
	COUNT_NECESSARY,
	COUNT_UNNECESSARY,
	COUNT_SIGNALED,
	COUNT_UNCERTAIN,
	COUNT_AVOIDED,
	COUNT_ADVANCING,
	COUNT_AHEAD,
	COUNTERS
};

/* Each has a bit for every slot. Only the slot's owner writes its bit, but for BITMAP_BEHIND. */
enum bitmap {
	BITMAP_IDLE,        /* its cursor may be parked: channel/cursor.h */
	BITMAP_BEHIND,      /* a hint that it may be behind: channel/behind.h */
	BITMAP_SUBSCRIBERS, /* it has a subscription: channel/filter.h */
	BITMAP_PREFIXERS,   /* it has a subscription to a prefix */
	BITMAP_ROOM,        /* it wants NUDGE_ROOM: reason/waiters.h */
	BITMAP_ACKED,       /* it wants NUDGE_ACKED */
	BITMAP_WATCHERS,    /* it is watching some member: reap/departures.h */
	BITMAP_EVERYTHING,  /* it has subscribed to every channel: channel/filter.h */
	BITMAP_JOBS,        /* it has named a queue: job/desk.h */
	BITMAP_WORKERS,     /* it serves one */
	BITMAPS
};

/* Each queue has these bitmaps of slots: see job/crew.h. Only a slot's owner clears its bits. */
enum crew_bitmap {
	CREW_WORKERS,
	CREW_IDLE,    /* its last look found no job */
	CREW_HOLDERS, /* it may hold one */
	CREW_SLOW,    /* a hint, which anybody may set, that it does not answer */
	CREW_BITMAPS
};

/* What the creator made for each slot before it forked: see doorbells.h. */
enum doorbell_kind {
	DOORBELLS_NONE,
	DOORBELLS_EVENTFD,
	DOORBELLS_PIPE
};

/* How much of a named bus's file exists: see named/storage.h. */
enum storage {
	STORAGE_RESERVING,
	STORAGE_READY,
	STORAGE_ABANDONED
};

/* As in struct nudge_bus_options, with the defaults filled in. */
struct limits {
	uint32_t members, subscriptions, max_payload, max_batch;
	uint32_t queue_size, backlog_limit, backlog_size;
};

/* As in struct nudge_bus_options. Here 0 is still the default, which a converted bus thus has. */
struct queue_limits {
	uint32_t queues, queue_jobs, max_job;
};

/* Words that are written often stand two lines apart, because processors fetch lines in pairs. */
struct header {
	char magic[8];
	uint32_t version;
	struct limits limits;
	uint64_t nonce;     /* tells this bus from another at the same path */
	uint64_t pid_space; /* the creator's pid namespace */
	uint32_t doorbells; /* enum doorbell_kind */
	shared32 storage;   /* enum storage */

	shared64 filter_version; /* channel/filter.h */
	shared64 slots_used;     /* no slot at or above this was ever claimed: slot.h */
	shared64 tail;           /* channel/log.h */
	shared64 backlog_blocks; /* channel/backlog.h */
	shared64 departures;     /* reap/departures.h */
	shared64 patrol;         /* channel/prepared.h */
	shared64 job_deaths;     /* job/desk.h */
	char unused[LINE + 8];

	shared64 head;       /* channel/log.h */
	shared64 volume;     /* channel/write/allowance.h */
	shared64 next_spare; /* channel/write/spare.c */
	char unused_after_head[2 * LINE - 24];

	shared64 barrier;                /* the number of the latest: barrier/barrier.h */
	shared64 tickets;                /* the next ticket: ticket.h */
	shared64 baseline[COUNTERS + 1]; /* the sums at the last reset, then wake_calls' */
	shared64 barrier_position;       /* the log's end at `barrier`: barrier/acks.h */
	shared64 roll_length;            /* roll.h */
	uint32_t given_to_group;         /* not 0 if the bus was created with NUDGE_BUS_GROUP */
	struct queue_limits queue_limits;
	char unused_at_end[16];
};

/* Where a member's signal, or the byte for its FIFO, has to go. It is written before any sleep. */
struct target {
	shared64 pid_space;
	_Atomic int32_t pid, thread, signo, fifo_fd;
	shared32 fifo_inode;
	shared32 unused;
};

/* One member's part of the segment. A send to an awake member touches only its first line. */
struct slot {
	alignas(LINE) shared64 owner;    /* slot.h */
	shared64 pending[PENDING_MASKS]; /* reason/pending.h */
	shared32 sleep;                  /* latch/sleep.h */
	shared32 woken_by_publish;       /* counters.h, as is the next */
	shared64 wake_calls;
	shared64 acked; /* barrier/acks.h */

	alignas(LINE) char name[NUDGE_MAX_NAME + 1];

	alignas(LINE) shared64 cursor; /* channel/cursor.h */
	shared64 open_block;           /* channel/write/spare.h */
	shared64 behind_until;         /* channel/behind.h */
	shared32 flags;                /* as in struct nudge_member_options */
	shared64 roll_entry; /* an entry of the whole bus's roll, unrelated to this slot: roll.h */
	shared64 prepared;   /* channel/prepared.h */
	shared64 waits_for;  /* wait/deadlock.h */

	alignas(LINE) struct target target;
	shared64 regions[REGIONS / 64]; /* channel/filter.h */

	alignas(LINE) shared64 counters[COUNTERS]; /* counters.h */

	alignas(LINE) shared64 watchers[WATCHER_BITS / 64]; /* reap/departures.h */
};

/* What is known of one block. */
struct label {
	shared64 locked_by; /* channel/block.h, as is the next */
	shared64 end;
	shared64 fill;    /* channel/backlog.h */
	shared64 earlier; /* channel/write/saver.c */
};

/* What is known of one queue of jobs. */
struct queue_head {
	alignas(LINE)
		shared64 name[(NUDGE_MAX_NAME + 1) / 8]; /* job/queue.h, as are the next two */
	shared64 key, is_named;
	shared64 strays, strays_sought; /* job/ring.h */
	shared64 lookout;               /* job/crew.h */
	shared64 round;                 /* job/desk.h */
	char unused[16];

	shared64 passed; /* job/ring.h, as are head and tail */
	char unused_after_passed[2 * LINE - 8];
	shared64 preferred;      /* job/crew.h */
	shared64 room_is_wanted; /* job/put.c */
	char unused_before_head[2 * LINE - 16];
	shared64 head;
	char unused_after_head[2 * LINE - 8];
	shared64 tail;
	char unused_after_tail[2 * LINE - 8];
};

/* One job. Only the member that its word names may write it: see job/ring.h. */
struct cell {
	shared64 position;
	nudge_id sender;
	uint64_t tag;
	uint32_t size, attempts;
	char data[];
};

_Static_assert(sizeof(struct queue_head) == 10 * LINE, "a queue's layout is part of the format");
_Static_assert(sizeof(struct header) == 7 * LINE, "the header's layout is part of the format");
_Static_assert(sizeof(struct slot) == 6 * LINE, "a slot's layout is part of the format");

#endif
