/*
 * activity.c: a sequence lock with two copies. The writer fills the copy that is not current and
 * then makes it so. A reader tries again only if a write has finished meanwhile.
 */
#include "process/activity.h"

void activity_write(struct activity *activity, const struct profile *profile)
{
	unsigned next = activity->version + 1;

	/* A reader of two versions ago that sees any of these bytes must see that it is late. */
	atomic_thread_fence(memory_order_release);
	activity->profiles[next % 2] = *profile;
	activity->version = next;
}

void activity_read(const struct activity *activity, struct profile *profile)
{
	unsigned version;

	do {
		version = activity->version;
		*profile = activity->profiles[version % 2];
		atomic_thread_fence(memory_order_acquire);
	} while (activity->version != version);
}
