/* about.c: the library's version, and its errors in its own words. */
#include <errno.h>
#include <string.h>

#include "nudge.h"

const char *nudge_version(void)
{
	return NUDGE_VERSION;
}

const char *nudge_strerror(int error)
{
	switch (error) {
	case -E2BIG:
		return "the batch would be larger than the bus's max_batch";
	case -EAGAIN:
		return "no room for now: a member is behind with its messages";
	case -EBADMSG:
		return "the bus's segment is damaged";
	case -EBUSY:
		return "the member has a prepared batch, or its signal is in other use";
	case -EDEADLK:
		return "the member would have to wait for itself";
	case -EMFILE:
		return "too many open files: raise the fd limit, or make the bus without eventfds";
	case -EMSGSIZE:
		return "the payload is larger than the bus's max_payload";
	case -ENAMETOOLONG:
		return "the name is too long";
	case -ENOSPC:
		return "the file system has no room for the bus's memory";
	case -ENOTSUP:
		return "not possible with this latch on this bus or platform";
	case -EPROTO:
		return "not a libnudge bus";
	case -EPROTONOSUPPORT:
		return "the bus is of another format version";
	case -ERANGE:
		return "the bus's segment is truncated or its memory too small";
	case -ESRCH:
		return "no such member";
	case -EUSERS:
		return "the bus is full: every member's slot is taken";
	case -EXDEV:
		return "the member is in another pid namespace";
	default:
		return strerror(error < 0 && error > -4096 ? -error : error);
	}
}
