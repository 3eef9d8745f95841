/* errors.c: what each errno means when this library returns it. */
#include <errno.h>
#include <string.h>

#include "nudge.h"

const char *nudge_strerror(int error)
{
	switch (error) {
	case -E2BIG:
		return "the batch would be larger than the bus's max_batch";
	case -EACCES:
		return "permission denied to the bus or its directory; or it is not of the group "
		       "that was asked for; or another user could have planted it: to share one, "
		       "open it with a mode, NUDGE_BUS_GROUP or NUDGE_BUS_EXISTING";
	case -EAGAIN:
		return "no room for now: a member is behind with its messages, or the queue of "
		       "jobs is full";
	case -EBADF:
		return "bad file descriptor: if the bus's own were closed, open it again";
	case -EBADMSG:
		return "the bus's segment is damaged";
	case -EBUSY:
		return "the member has a prepared batch, or its signal is in other use";
	case -ECHILD:
		return "the member belongs to the process that joined: a child must join afresh";
	case -ECONNREFUSED:
		return "the member cannot be told: it did not join with NUDGE_MEMBER_TELLABLE";
	case -EDEADLK:
		return "the member would have to wait for itself, or for one that waits for it";
	case -EDQUOT:
		return "the bus has as many queues as its limit allows, or a disk quota is used up";
	case -EIDRM:
		return "the member was taken for dead and has lost its slot: leave and join again";
	case -EMFILE:
		return "too many open files: raise the fd limit, or make the bus without eventfds";
	case -EMSGSIZE:
		return "the payload is larger than the bus's max_payload, or the job than its "
		       "max_job";
	case -ENAMETOOLONG:
		return "the name is too long";
	case -ENODEV:
		return "this file system cannot carry a bus: use a local one that has locks, "
		       "hard links and shared mappings";
	case -ENOSPC:
		return "the file system has no room for the bus's memory";
	case -ENOTSUP:
		return "not possible with this latch on this bus or platform";
	case -EPROTO:
		return "not a libnudge bus";
	case -EPROTONOSUPPORT:
		return "the bus is of another format version: to convert an older one, stop every "
		       "process that has it open, then open it as its owner or as root";
	case -ERANGE:
		return "the bus's segment is truncated or its memory too small";
	case -ESRCH:
		return "no such member";
	case -ETXTBSY:
		return "a process that is converting the bus is stopped: resume it, or try "
		       "again in a minute";
	case -EUSERS:
		return "the bus is full: every member's slot is taken";
	case -EXDEV:
		return "the member is in another pid namespace";
	default:
		return strerror(error < 0 && error > -4096 ? -error : error);
	}
}
