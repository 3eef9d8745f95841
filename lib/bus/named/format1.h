/*
 * format1.h: as much of segment format 1, that of release 1.0.0, as it takes to convert a bus.
 *
 * A converted bus stays in its file, behind the remains of the old one:
 *
 *	old header | old slots, sealed | hole | the segment
 *
 * The old header then has the current version, FORMAT1_MOVED as its storage, and the segment's
 * offset. upgrade.h says how it gets there.
 */
#ifndef NUDGE_BUS_NAMED_FORMAT1_H
#define NUDGE_BUS_NAMED_FORMAT1_H

#include <stddef.h>

#include "base/packed.h"
#include "bus/segment.h"

#define FORMAT1_HEADER_SIZE 448 /* without the padding before the slots */
#define FORMAT1_MOVED 0x65766f6du

/* The segment's offset is a multiple of this, which is the largest page that there is. */
#define FORMAT1_ALIGNMENT (256 << 10)

struct format1_header {
	char magic[8];
	shared32 version;
	struct limits limits;
	uint64_t nonce, pid_space;
	uint32_t doorbells;
	shared32 storage;
	uint64_t filter_version;
	shared64 slots_used;
	char before_offset[32];
	shared64 offset; /* of the converted segment, in bytes that format 1 left zero */
	char before_head[72];
	shared64 head;
	char before_group[216];
	uint32_t given_to_group;
	char before_slots[92];
};

/*
 * A slot's owner word:
 *
 *	63          34 33    32    31     30       0
 *	| generation  |  state  | no lock |  ticket  |
 *
 * The state is 0 in a free slot. A member that could take no lock has its pid for a ticket.
 */
FIELD(FORMAT1_NO_LOCK, 31, 1);
FIELD(FORMAT1_STATE, FIELD_END(FORMAT1_NO_LOCK), 2);

struct format1_slot {
	shared64 owner;
	char rest[376];
};

struct format1_segment {
	struct format1_header header;
	struct format1_slot slots[];
};

_Static_assert(offsetof(struct format1_header, head) == 192 && sizeof(struct format1_header) == 512,
               "format 1 has been released");
_Static_assert(offsetof(struct format1_header, storage) == offsetof(struct header, storage),
               "this word tells the remains of an old header from a new one");

static inline bool format1_has_moved(const struct format1_header *old)
{
	return old->version == SEGMENT_VERSION && old->storage == FORMAT1_MOVED;
}

#endif
