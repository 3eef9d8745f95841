/* bulletin.c: a sequence lock. The edition is odd while the bytes are being written. */
#include "access/bulletin.h"

#include <stdatomic.h>
#include <sys/mman.h>

#include "common/macros.h"

struct bulletin {
	atomic_uint edition, size;
	char bytes[16 * MIB]; /* only the pages that are written take memory */
};

struct bulletin *bulletin_create(void)
{
	struct bulletin *bulletin =
		mmap(NULL, sizeof *bulletin, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANON, -1, 0);

	return bulletin == MAP_FAILED ? NULL : bulletin;
}

bool bulletin_post(struct bulletin *bulletin, const struct buffer *bytes, unsigned *edition)
{
	if (bytes->size > sizeof bulletin->bytes)
		return false;
	bulletin->edition++;
	atomic_thread_fence(memory_order_release);
	bulletin->size = bytes->size;
	memcpy(bulletin->bytes, bytes->data, bytes->size);
	*edition = ++bulletin->edition;
	return true;
}

bool bulletin_read(const struct bulletin *bulletin, struct buffer *bytes, unsigned *edition)
{
	unsigned latest = bulletin->edition;

	if (latest == *edition || latest % 2 == 1)
		return false;
	buffer_append(bytes, bulletin->bytes, bulletin->size);
	atomic_thread_fence(memory_order_acquire);
	if (bulletin->edition != latest)
		return false;
	*edition = latest;
	return true;
}
