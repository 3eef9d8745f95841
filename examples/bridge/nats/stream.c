/*
 * stream.c: the wire format, and what a receiver knows of each origin.
 *
 * A parcel is one or more whole batches. A frame is a slice of one parcel, after this header:
 * magic (4 bytes), origin (8), sequence (8), the parcel's size (4), the slice's offset (4).
 * An origin is one run of one bridge. It numbers all of its frames from 0, heartbeats too, which
 * are empty parcels. A number that is skipped, or an origin that falls silent, becomes a gap.
 */
#include "nats/stream.h"

#include "common/log.h"
#include "common/random.h"

#define MAGIC 0x4e444701 /* "NDG" and the format's version */
#define HEADER_SIZE 28
#define MAX_SLICE 65536        /* so that a slow link still shows signs of life */
#define MAX_PARCEL (128 * MIB) /* above the largest batch of any bus */
#define MAX_PEERS 4096

struct frame {
	uint64_t origin, sequence;
	size_t total;        /* the size of the parcel */
	size_t offset, size; /* of the slice */
	const char *slice;
};

/* Another bridge that we hear. */
struct peer {
	uint64_t origin;
	uint64_t next;        /* the sequence number that is due */
	int64_t heard;        /* when its latest frame came */
	struct buffer parcel; /* as much as has come */
};

static uint64_t own_origin, own_sequence;
static struct queue *inbox;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the rest */
static struct peer peers[MAX_PEERS];
static size_t peer_count;

void stream_init(struct queue *queue)
{
	inbox = queue;
	own_origin = random_number();
}

/* == Sending == */

/* A sink too small for a header gets a frame all the same, and says why it refuses it. */
static size_t slice_limit(const struct sink *sink)
{
	size_t most = sink->max_frame(), room = most > HEADER_SIZE ? most - HEADER_SIZE : 1;

	return room < MAX_SLICE ? room : MAX_SLICE;
}

static bool send_parcel(const struct sink *sink, const char *parcel, size_t total)
{
	static struct buffer frame;
	size_t limit = slice_limit(sink), offset = 0;

	do {
		size_t size = total - offset < limit ? total - offset : limit;

		frame.size = 0;
		buffer_append_number(&frame, MAGIC, 4);
		buffer_append_number(&frame, own_origin, 8);
		buffer_append_number(&frame, own_sequence++, 8);
		buffer_append_number(&frame, total, 4);
		buffer_append_number(&frame, offset, 4);
		buffer_append(&frame, parcel + offset, size);
		if (!sink->send(frame.data, frame.size))
			return false;
		offset += size;
	} while (offset < total);
	return true;
}

bool stream_send(const struct sink *sink, const struct buffer *batches)
{
	const char *start = batches->data, *end = start + batches->size;

	while (start < end) {
		const char *stop = batch_end(start, end), *further;
		size_t limit = slice_limit(sink);

		while ((further = batch_end(stop, end)) && (size_t)(further - start) <= limit)
			stop = further;
		if (!send_parcel(sink, start, stop - start))
			return false;
		start = stop;
	}
	return true;
}

bool stream_send_heartbeat(const struct sink *sink)
{
	return send_parcel(sink, "", 0);
}

/* == Receiving == */

static bool parse_frame(const char *at, size_t size, struct frame *frame)
{
	if (size < HEADER_SIZE || big_endian_take(&at, 4) != MAGIC)
		return false;
	frame->origin = big_endian_take(&at, 8);
	frame->sequence = big_endian_take(&at, 8);
	frame->total = big_endian_take(&at, 4);
	frame->offset = big_endian_take(&at, 4);
	frame->size = size - HEADER_SIZE;
	frame->slice = at;
	return frame->total <= MAX_PARCEL && (uint64_t)frame->offset + frame->size <= frame->total;
}

static struct peer *find_peer(uint64_t origin)
{
	for (size_t i = 0; i < peer_count; i++)
		if (peers[i].origin == origin)
			return &peers[i];
	if (peer_count == MAX_PEERS)
		return NULL;
	peers[peer_count] = (struct peer){.origin = origin};
	return &peers[peer_count++];
}

static void report_loss(const char *cause)
{
	static int64_t logged;

	log_seldom(&logged, "messages may have been missed: %s", cause);
	queue_push_gaps(inbox);
}

static void deliver(const char *parcel, size_t size)
{
	const char *at = parcel, *end = parcel + size;

	while (at && at < end)
		at = batch_end(at, end);
	if (!at)
		report_loss("a parcel was malformed");
	else if (size > 0)
		queue_push(inbox, parcel, size);
}

static void accept_frame(struct peer *peer, const struct frame *frame)
{
	if (frame->sequence < peer->next)
		return; /* overtaken on another route, and already reported as lost */
	if (frame->sequence > peer->next) {
		if (peer->next > 0)
			report_loss("frames from another bridge were lost");
		else
			queue_push_gaps(inbox); /* it began before we heard it, as is usual */
	}
	if (frame->sequence > peer->next || frame->offset == 0)
		buffer_free(&peer->parcel);
	peer->next = frame->sequence + 1;
	peer->heard = now();

	if (frame->size == frame->total) {
		deliver(frame->slice, frame->size);
	} else if (frame->offset == peer->parcel.size) { /* if not, its start was lost */
		buffer_append(&peer->parcel, frame->slice, frame->size);
		if (peer->parcel.size == frame->total) {
			deliver(peer->parcel.data, peer->parcel.size);
			buffer_free(&peer->parcel);
		}
	}
}

void stream_receive(const void *bytes, size_t size)
{
	static int64_t logged;
	struct frame frame;

	pthread_mutex_lock(&lock);
	if (!parse_frame(bytes, size, &frame)) {
		log_seldom(&logged,
		           "ignoring a message that is no bridge's; try another --subject");
	} else if (frame.origin != own_origin) {
		struct peer *peer = find_peer(frame.origin);

		if (peer)
			accept_frame(peer, &frame);
		else
			report_loss("more than 4096 other bridges use this subject");
	}
	pthread_mutex_unlock(&lock);
}

void stream_expire(int64_t timeout)
{
	pthread_mutex_lock(&lock);
	for (size_t i = peer_count; i-- > 0;) {
		if (now() - peers[i].heard > timeout) {
			report_loss("another bridge has fallen silent");
			buffer_free(&peers[i].parcel);
			peers[i] = peers[--peer_count];
		}
	}
	pthread_mutex_unlock(&lock);
}
