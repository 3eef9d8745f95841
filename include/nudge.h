/* SPDX-License-Identifier: MIT */
/**
 * libnudge: wake-ups and notifications between the processes of one machine.
 *
 * A bus is one segment of shared memory. A process joins it as a member, which takes one of its
 * slots. Members send each other reasons, which are bits that merge until they are taken. They
 * also publish messages on channels, and get a gap in place of any that they may have missed. A
 * barrier tells its starter when every member has acted on its reasons. The correct wait loop is:
 *
 *	while ((result = nudge_wait(me, NUDGE_FOREVER, &reasons)) == 0) {
 *		if (reasons & RELOAD)
 *			reload();
 *		while ((result = nudge_receive(me, &message)) > 0) {
 *			if (message.flags & NUDGE_GAP)
 *				forget_everything();
 *			else
 *				forget(message.data, message.size);
 *		}
 *		if (result < 0)
 *			break;
 *		if (reasons & NUDGE_BARRIER)
 *			nudge_barrier_ack(me, nudge_barrier_due(me));
 *	}
 *
 * Errors:  a call that fails returns a negative errno and changes nothing. Besides those listed,
 *          any may give -EINVAL for a bad argument, -EBADMSG for a damaged segment, -EBADF if the
 *          bus's fds were closed under it, or the error of a system call, such as -ENOMEM. A
 *          member that others took for dead has lost its slot: it gets -EIDRM, and must leave and
 *          join again.
 * Threads: any number may share a bus. One at a time uses a member, its wait set, or a batch.
 *          Only the calls that wait, and your handlers, are cancellation points.
 * Fork:    a child inherits a bus and joins afresh. It may only free an inherited member or wait
 *          set, which leaves the parent's untouched. Other calls on them give -ECHILD.
 * Time:    timeouts are relative nanoseconds on the monotonic clock. Zero or less does not wait.
 *          Stray signals neither end nor lengthen a wait.
 * Structs: set a leading `size` to the struct's sizeof. In options a zero field, like a NULL
 *          struct, means the default. Each such struct has an initialiser that does both, such as
 *          NUDGE_BUS_OPTIONS_INIT, and that draws no warning in C or C++.
 */
#ifndef NUDGE_H
#define NUDGE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define NUDGE_API __attribute__((visibility("default")))

struct nudge_bus;
struct nudge_member;
struct nudge_batch;
struct nudge_waitset;

/** Names one member, and never a later one in the same slot. It is above 0 and below 2^53. */
typedef uint64_t nudge_id;

#define NUDGE_FOREVER INT64_MAX /* the timeout that never ends */
#define NUDGE_MAX_CHANNEL 255   /* bytes in a channel's name */
#define NUDGE_MAX_NAME 63       /* bytes in a member's name */

/* The version of this header. NUDGE_VERSION_NUMBER is for comparisons: 1.2.3 is 10203. */
#define NUDGE_VERSION_MAJOR 1
#define NUDGE_VERSION_MINOR 1
#define NUDGE_VERSION_PATCH 0
#define NUDGE_VERSION_NUMBER                                                                       \
	(NUDGE_VERSION_MAJOR * 10000 + NUDGE_VERSION_MINOR * 100 + NUDGE_VERSION_PATCH)

/** The library's version, such as "1.1.0". */
NUDGE_API const char *nudge_version(void);

/** What a negative result means in this library's terms. The text must not be freed. */
NUDGE_API const char *nudge_strerror(int error);

/* == Buses == */

#define NUDGE_BUS_NO_EVENTFDS 0x01u /* create, place: do not make an eventfd for each slot */
#define NUDGE_BUS_PIPES 0x02u       /* create, place: make pipes instead, for the fifo latch */
#define NUDGE_BUS_EXISTING 0x04u    /* open: -ENOENT rather than create the bus */
#define NUDGE_BUS_EXCLUSIVE 0x08u   /* open: -EEXIST unless this call creates the bus */
#define NUDGE_BUS_GROUP 0x10u       /* open: give the bus's files to `group` */

/**
 * A bus's limits, fixed when it is created. Each comment gives the default, and then the range: a
 * value outside that gives -EINVAL. A member with more `subscriptions` than expected still works,
 * but is woken needlessly more often.
 *
 * Messages wait in the queue, which all members share. When that fills, those that somebody has
 * not read move to the backlog, which stores each once. A member that is owed backlog_limit, in
 * the two together, holds up its own channels and no others.
 *
 * The default backlog has room for every member to be owed its limit and one batch more, and takes
 * memory only as it fills. It is cut to 1 GiB, to 128 MiB in a 32-bit process, and to fit a named
 * bus's file system. When a backlog is half full, and what is left may not be enough for all, the
 * limit falls to a share of that. If one that was cut fills nonetheless, any publish may be
 * refused.
 */
struct nudge_bus_options {
	size_t size;
	uint32_t flags;
	uint32_t members;       /* 256; at most 32,768 */
	uint32_t subscriptions; /* how many a member is expected to have: 10,000; at most 2^20 */
	uint32_t max_payload;   /* bytes: 64 KiB; at most 1 MiB */
	uint32_t max_batch;     /* bytes: 1 MiB; at most 64 MiB; raised to hold any one message */
	uint32_t queue_size;    /* bytes: 4 MiB; 32 KiB to 128 MiB */
	uint32_t backlog_limit; /* unread bytes at which a member holds up its channels: 1 MiB */
	uint32_t backlog_size;  /* bytes: 593 MiB, or as the other limits need; at least 16 KiB */
	uint32_t mode;          /* of a named bus, whatever the umask; x bits are ignored: 0600 */
	uint32_t group;         /* of a named bus, with NUDGE_BUS_GROUP */
	uint32_t queues;        /* of jobs: 8; at most 256 */
	uint32_t queue_jobs;    /* in each, waiting or held: 1,024; at most 2^20; raised to 2^n */
	uint32_t max_job;       /* bytes: 1 KiB; at most 1 MiB */
	uint32_t reserved;
};

#define NUDGE_BUS_OPTIONS_INIT                                                                     \
	{                                                                                          \
		sizeof(struct nudge_bus_options), 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0         \
	}

/**
 * Create an anonymous bus, which children inherit over fork.
 *
 * Return: 0, or -EMFILE if the fd limit has no room for an eventfd for each member.
 */
NUDGE_API int nudge_bus_create(const struct nudge_bus_options *options, struct nudge_bus **bus);

/**
 * Open the bus in the directory @path, creating both if they are missing.
 *
 * Processes may start in any order. A bus that exists keeps its own limits. One that another user
 * could have planted is refused, unless the options ask to share: with NUDGE_BUS_EXISTING, with a
 * mode that lets others in, or with NUDGE_BUS_GROUP. With that flag, a bus of any other group than
 * `group` is refused too, unless NUDGE_BUS_EXISTING asks for whatever is there.
 *
 * A bus of release 1.0.0 is converted when its owner or root opens it, if nobody has it open.
 *
 * Return: 0, -ENOSPC if its memory cannot be reserved, -EACCES, -ENOTDIR, -ENODEV if the file
 *         system cannot carry a bus, -EPROTO if the segment there is no bus, -ERANGE if it is
 *         truncated, -EPROTONOSUPPORT if it is of a later format or of an earlier one that may be
 *         in use, or -ETXTBSY if a process has been stopped while converting it.
 */
NUDGE_API int nudge_bus_open(const char *path, const struct nudge_bus_options *options,
                             struct nudge_bus **bus);

/** Tell how many bytes a bus with these options takes. Most are touched only if members stall. */
NUDGE_API int nudge_bus_size(const struct nudge_bus_options *options, size_t *size);

/**
 * Create a bus in the caller's shared @memory, which is aligned to 64 bytes.
 *
 * Return: as nudge_bus_create(), or -ERANGE if @size is less than nudge_bus_size().
 */
NUDGE_API int nudge_bus_place(void *memory, size_t size, const struct nudge_bus_options *options,
                              struct nudge_bus **bus);

/**
 * Use a placed bus that this process has mapped at @memory.
 *
 * @origin is the inherited handle from nudge_bus_place(), whose fds are duplicated; its memory
 * need not be mapped any more. A process that has none passes NULL. Only their pids then tell
 * whether its members live, and a pid may have been reused: see nudge_reap().
 *
 * Return: 0, the errors of nudge_bus_open() for a bad segment, or -ENOTSUP if @origin is NULL
 *         and the bus has eventfds or pipes.
 */
NUDGE_API int nudge_bus_attach(void *memory, size_t size, const struct nudge_bus *origin,
                               struct nudge_bus **bus);

/** Free this process's handle, once its members have left. NULL is ignored. */
NUDGE_API void nudge_bus_close(struct nudge_bus *bus);

/**
 * Delete a named bus's files, and its directory if that leaves it empty. Members carry on, but
 * can get no new fifo latch, and a sender may fail to open one that it has never woken.
 *
 * Return: 0, or the number of unfinished jobs that went with it; -ENOENT; or -EPROTO if the
 *         segment there is no bus.
 */
NUDGE_API int nudge_bus_remove(const char *path);

/**
 * Tell whether @bus has been removed or replaced, even after chroot() or setuid().
 *
 * Return: 1 if the path that it was opened by now names another bus or none, else 0.
 */
NUDGE_API int nudge_bus_stale(const struct nudge_bus *bus);

/** Fill in the limits that are in force. */
NUDGE_API int nudge_bus_limits(const struct nudge_bus *bus, struct nudge_bus_options *limits);

/* == Members == */

/**
 * A latch is the way in which a sleeping member is woken.
 *
 * The last four use a signal, and belong to the thread that joined. Such a member can be woken
 * only by senders that are in its pid namespace and may signal it. Outside Linux, other threads
 * must block the signal of NUDGE_LATCH_SIGNAL and NUDGE_LATCH_HOST_SIGNAL. A signal that would be
 * fatal stays caught or blocked after the member leaves, in case a slow sender still sends it.
 */
enum nudge_latch {
	NUDGE_LATCH_AUTO,    /* the fastest that the bus, the platform and the use allow */
	NUDGE_LATCH_FUTEX,   /* Linux; has no fd and no wait set */
	NUDGE_LATCH_EVENTFD, /* Linux; an anonymous or placed bus */
	NUDGE_LATCH_FIFO,    /* a named bus, or NUDGE_BUS_PIPES */
	NUDGE_LATCH_SIGNAL,  /* installs a signal handler, which runs those of nudge_on(); no fd */
	NUDGE_LATCH_HOST_SIGNAL, /* the caller's own signal handler is installed already; no fd */
	NUDGE_LATCH_SIGNALFD,    /* Linux; blocks the signal in this thread */
	NUDGE_LATCH_KQUEUE       /* macOS and the BSDs; EVFILT_SIGNAL */
};

/** The name of a latch, such as "host-signal", or NULL past the last one. */
NUDGE_API const char *nudge_latch_name(int latch);

/** Return: the latch called @name in any letter case, or -EINVAL. */
NUDGE_API int nudge_latch_by_name(const char *name);

#define NUDGE_MEMBER_DROP 0x1u    /* when far behind, get a gap and hold nobody up */
#define NUDGE_MEMBER_NO_SPIN 0x2u /* sleep at once, without first looking for some microseconds */
#define NUDGE_MEMBER_NO_BARRIER 0x4u /* barriers do not wait for it, so it need not acknowledge */
#define NUDGE_MEMBER_TELLABLE 0x8u   /* accepts nudge_tell(), and so must read its messages */

/** How to join. */
struct nudge_member_options {
	size_t size;
	const char *name; /* for nudge_find(); need not be unique */
	uint32_t flags;
	uint32_t latch;  /* enum nudge_latch */
	uint32_t signal; /* for a latch that uses one; the default is SIGURG */
	uint32_t reserved;
};

#define NUDGE_MEMBER_OPTIONS_INIT                                                                  \
	{                                                                                          \
		sizeof(struct nudge_member_options), NULL, 0, 0, 0, 0                              \
	}

/**
 * Become a member of @bus. If no slot is free, it first frees those of the dead.
 *
 * @me is stored before anyone can wake the member, so a signal handler may rely on it.
 *
 * Return: 0, -EUSERS if the bus is full, -ENAMETOOLONG, -ENOTSUP if this bus or platform lacks
 *         the latch, or -EBUSY if the signal is in use in a way that would lose wake-ups.
 */
NUDGE_API int nudge_join(struct nudge_bus *bus, const struct nudge_member_options *options,
                         struct nudge_member **me);

/**
 * Give up the slot, with its unread messages, and free @me. A batch that is still prepared becomes
 * a gap on its channels, and jobs that it holds are given back. NULL is ignored.
 */
NUDGE_API void nudge_leave(struct nudge_member *me);

/** The id by which others reach @me. */
NUDGE_API nudge_id nudge_self(const struct nudge_member *me);

/**
 * Find a living member called @name.
 *
 * Return: 0, or -ESRCH.
 */
NUDGE_API int nudge_find(const struct nudge_bus *bus, const char *name, nudge_id *id);

/**
 * List the members, with any that died and have not been reaped.
 *
 * Return: how many there are; the first @capacity are in @ids.
 */
NUDGE_API int nudge_members(const struct nudge_bus *bus, nudge_id *ids, size_t capacity);

/**
 * Reap the dead: free the slots of members whose process has died. A stopped process is not dead.
 *
 * @pid is 0 to examine everyone. A supervisor passes what waitpid() returned, which is quicker. It
 * also reaps that process's members if it attached with no origin, though its pid is in use again.
 *
 * Return: how many slots were freed.
 */
NUDGE_API int nudge_reap(struct nudge_bus *bus, int pid);

/* == Reasons == */

#define NUDGE_REASON(n) (UINT64_C(1) << (n))     /* 0 to 55 are the application's */
#define NUDGE_APP_REASONS (NUDGE_REASON(56) - 1) /* all of those */
#define NUDGE_CHANNEL NUDGE_REASON(63)           /* raised while messages may be unread */
#define NUDGE_BARRIER NUDGE_REASON(62)           /* act on the other reasons, then acknowledge */
#define NUDGE_ACKED NUDGE_REASON(61)             /* call nudge_barrier_test() again */
#define NUDGE_ROOM NUDGE_REASON(60)              /* try the refused publish or put again */
#define NUDGE_JOB NUDGE_REASON(59)               /* only for a worker: call nudge_job_take() */

/**
 * Set the application's @reasons for member @to, and wake it if it sleeps.
 *
 * Makes no system call if it is awake or already woken. Whoever takes a reason also sees the
 * sender's earlier atomic or lock-guarded writes.
 *
 * Signals: async-signal-safe; keeps errno.
 * Return:  0, or -ESRCH if @to is no member. Any other error but -EINVAL means that the reasons
 *          are set and the wake-up failed: -EPERM, or -EXDEV for another pid namespace.
 */
NUDGE_API int nudge_send(struct nudge_bus *bus, nudge_id to, uint64_t reasons);

/**
 * Send to every member, the caller's too.
 *
 * Signals: async-signal-safe; keeps errno.
 * Return:  0, or the error of a wake-up that failed.
 */
NUDGE_API int nudge_broadcast(struct nudge_bus *bus, uint64_t reasons);

/**
 * Take the pending reasons, leaving none.
 *
 * It has no way to return an error. So a member that is inherited or has lost its slot always has
 * NUDGE_CHANNEL, and NUDGE_JOB if it is a worker. The calls that answer those then report the
 * error. A NULL @me has no reasons.
 *
 * Signals: async-signal-safe; keeps errno.
 */
NUDGE_API uint64_t nudge_take(struct nudge_member *me);

/**
 * Look at the pending reasons without taking them: a few loads, for hot loops.
 *
 * Signals: async-signal-safe; keeps errno.
 */
NUDGE_API uint64_t nudge_pending(const struct nudge_member *me);

/**
 * Wait until reasons are pending, and take them.
 *
 * With @reasons NULL they stay pending, for nudge_dispatch(). If the handler of the latch's signal
 * has taken reasons since the last wait, this returns at once, perhaps with none, so that you can
 * act on those.
 *
 * Return: 0, or -ETIMEDOUT.
 */
NUDGE_API int nudge_wait(struct nudge_member *me, int64_t timeout, uint64_t *reasons);

/**
 * Get an fd for the caller's event loop. It belongs to @me: only poll it. Do not read it, close it
 * or give it O_ASYNC.
 *
 * When it is readable, call nudge_take() or nudge_dispatch(), then nudge_receive() until that
 * returns 0 or you have had enough for one turn. While any message is unread the fd stays readable,
 * and each take or dispatch gives it a new edge, so the loop may be level- or edge-triggered. While
 * messages come fast it is also readable for a moment after the last, unless @me has
 * NUDGE_MEMBER_NO_SPIN.
 *
 * Return: the fd, or -ENOTSUP if the latch has none. On a named bus: -EACCES if this user may not
 *         write its directory, or -ENOENT if it has been removed.
 */
NUDGE_API int nudge_fd(struct nudge_member *me);

/* == Handlers == */

/** Acts on one @reason. */
typedef void nudge_handler(struct nudge_member *me, uint64_t reason, void *data);

/**
 * Have nudge_dispatch() call @handler for one @reason: the application's, or any of the library's
 * but NUDGE_BARRIER. With NUDGE_LATCH_SIGNAL the handlers of the application's reasons
 * run inside the signal handler, and must be async-signal-safe. A handler may block, fork, or
 * leave by longjmp(), after which the reasons that had yet to be handled are pending again. One
 * that runs inside a signal handler must jump out of that too, and only if the signal interrupted
 * your own code or a wait: as in the C library, any other call would be left half done.
 *
 * Threads: any, while another dispatches.
 * Return:  0, -EEXIST if the reason has a handler, or -EDEADLK if a handler that runs inside your
 *          own urcu-bp read section replaces one that a handler removed.
 */
NUDGE_API int nudge_on(struct nudge_member *me, uint64_t reason, nudge_handler *handler,
                       void *data);

/**
 * Remove the handler of one @reason, and wait until it is no longer running. Called from a
 * handler, it does not wait, and takes effect when that dispatch ends.
 *
 * Threads: any, while another dispatches.
 * Return:  0, or -ENOENT.
 */
NUDGE_API int nudge_off(struct nudge_member *me, uint64_t reason);

/**
 * Take the pending reasons and run their handlers, lowest bit first.
 *
 * It acknowledges a barrier if all of the application's reasons had a handler. So act on any
 * reasons that you took yourself before you call it. If messages from before the barrier are still
 * unread, the dispatch or receive that finds them read makes the acknowledgement.
 *
 * Signals: async-signal-safe on the thread that joined; keeps errno.
 * Return:  the reasons that are left for the caller to act on.
 */
NUDGE_API uint64_t nudge_dispatch(struct nudge_member *me);

/* == Wait sets == */

#define NUDGE_READABLE 0x1u /* a read would not block: there is data, or the input has ended */
#define NUDGE_WRITABLE 0x2u
#define NUDGE_HANGUP 0x4u /* closed or failed; need not be asked for */
#define NUDGE_GONE 0x8u   /* a watched member left or died; reported once */

/** Something that happened to an fd or a watched member. Fds are level-triggered. */
struct nudge_event {
	void *data;
	nudge_id member; /* with NUDGE_GONE, else 0 */
	int32_t fd;      /* -1 with NUDGE_GONE */
	uint32_t events;
};

/**
 * Make the set on which @me waits for reasons, fds and deaths at once.
 *
 * Return: 0, -EEXIST if @me has one, or -ENOTSUP if its latch cannot be part of one.
 */
NUDGE_API int nudge_waitset_create(struct nudge_member *me, struct nudge_waitset **set);

/** Free @set, before its member leaves. NULL is ignored. */
NUDGE_API void nudge_waitset_destroy(struct nudge_waitset *set);

/**
 * Wait for NUDGE_READABLE, NUDGE_WRITABLE, both or neither on @fd.
 *
 * Return: 0, -EEXIST, or -EBADF.
 */
NUDGE_API int nudge_waitset_add(struct nudge_waitset *set, int fd, uint32_t events, void *data);

/**
 * Replace the @events and @data of @fd.
 *
 * Return: 0, or -ENOENT.
 */
NUDGE_API int nudge_waitset_change(struct nudge_waitset *set, int fd, uint32_t events, void *data);

/**
 * Forget @fd. Do this before closing it.
 *
 * Return: 0, or -ENOENT.
 */
NUDGE_API int nudge_waitset_remove(struct nudge_waitset *set, int fd);

/**
 * Report NUDGE_GONE when @member leaves or dies, reaping it. Where no process fd can report the
 * death, as from another pid namespace, the set probes for it every 100 ms. On Linux, a member
 * that calls exec without leaving is reported once somebody reaps it.
 *
 * Return: 0, -EEXIST, or -ESRCH if it is gone already.
 */
NUDGE_API int nudge_waitset_watch(struct nudge_waitset *set, nudge_id member, void *data);

/**
 * Stop watching @member.
 *
 * Return: 0, or -ENOENT.
 */
NUDGE_API int nudge_waitset_unwatch(struct nudge_waitset *set, nudge_id member);

/**
 * Wait as nudge_wait() does, or until there are @events. Neither kind starves the other.
 * @capacity is at least 1.
 *
 * Return: the number of events, which is 0 if there are only reasons, or -ETIMEDOUT.
 */
NUDGE_API int nudge_waitset_wait(struct nudge_waitset *set, int64_t timeout, uint64_t *reasons,
                                 struct nudge_event *events, size_t capacity);

/* == Channels == */

#define NUDGE_PREFIX 0x1u /* the name ends in '/', '.' or ':' and stands for all that start so */
#define NUDGE_GAP 0x2u    /* no message, but the notice that some may have been missed */
#define NUDGE_LAST 0x4u   /* the last that this member gets from its batch */
#define NUDGE_TOLD 0x8u   /* it is from nudge_tell(), for this member alone; its channel is "" */

/**
 * A received message. Its pointers are valid until the member's next nudge_receive().
 *
 * The gap of a NUDGE_MEMBER_DROP member covers everything: its channel is "", a prefix of all.
 */
struct nudge_message {
	const char *channel;
	const void *data; /* aligned to 8 bytes, and followed by a NUL that `size` leaves out */
	size_t size;
	nudge_id sender;
	uint64_t tag;      /* the publisher's own */
	uint64_t position; /* its batch's place in the one order that every member sees */
	uint32_t flags;
	uint32_t reserved;
};

/**
 * Hear every publish on @channel that starts after this returns, the caller's own included.
 *
 * @flags is 0 or NUDGE_PREFIX. Each call needs a nudge_unsubscribe() of its own, and a message that
 * several subscriptions cover is delivered once. @since, unless NULL, gets the position of the
 * first batch that this one can hear. The prefix "" stands for every channel.
 *
 * Read your messages first if the channel is busy. While older ones are unread, what it has carried
 * since then takes room on their account, and counts towards backlog_limit.
 *
 * Return: 0, or -ENAMETOOLONG.
 */
NUDGE_API int nudge_subscribe(struct nudge_member *me, const char *channel, uint32_t flags,
                              uint64_t *since);

/**
 * Undo one nudge_subscribe(). Undoing the last discards the channel's unread messages.
 *
 * Return: 0, or -ENOENT.
 */
NUDGE_API int nudge_unsubscribe(struct nudge_member *me, const char *channel, uint32_t flags);

/**
 * Get the next message or gap, without waiting.
 *
 * So that a faster publisher cannot keep you from your reasons, barriers and other fds, it may
 * return 0 with more to come, once for each take. You have then had every message that was
 * published before those reasons were sent, or before your event loop took, and NUDGE_CHANNEL is
 * still raised.
 *
 * Return: 1, or 0 if there is none for now.
 */
NUDGE_API int nudge_receive(struct nudge_member *me, struct nudge_message *message);

/**
 * Publish one message, without waiting or allocating.
 *
 * After -EAGAIN, nudge_held_by() tells who is behind, and NUDGE_ROOM when to try again. That comes
 * when there may be room, and after 100 ms in any case, since the member in the way may have died.
 *
 * Return: 0, or the number of subscribers that will get it but could not be woken, as
 *         nudge_send() can fail to. Nothing was published after -EAGAIN, -ENAMETOOLONG, -EMSGSIZE,
 *         or -EBUSY, which means that @me has a prepared batch.
 */
NUDGE_API int nudge_publish(struct nudge_member *me, const char *channel, const void *data,
                            size_t size);

/**
 * Publish one message with a @tag, waiting for room. Reasons that arrive stay pending.
 *
 * Return: as nudge_publish(), with -EAGAIN once @timeout has passed. It gives -EDEADLK if what is
 *         in the way is @me's own unread messages, or a member that has itself waited half a
 *         second for @me to read or to acknowledge. Take your reasons and read, then try again.
 */
NUDGE_API int nudge_publish_wait(struct nudge_member *me, const char *channel, const void *data,
                                 size_t size, uint64_t tag, int64_t timeout);

/**
 * Tell the subscribers of @channel, or with NUDGE_PREFIX of anything under it, that they may have
 * missed messages. The gap takes its place in the order, and can be refused, like a message.
 *
 * Return: as nudge_publish_wait().
 */
NUDGE_API int nudge_publish_gap(struct nudge_member *me, const char *channel, uint32_t flags,
                                int64_t timeout);

/**
 * Publish one message to the member @to alone, which needs no subscription. It comes with
 * NUDGE_TOLD, in the one order. To reply to a message or a job, tell its `sender`, with its `tag`.
 *
 * Return: as nudge_publish_wait(); -ECONNREFUSED if @to did not join with NUDGE_MEMBER_TELLABLE;
 *         or -ESRCH if it has left or died. Finding that out takes a system call. It may still die
 *         before it reads: see nudge_waitset_watch().
 */
NUDGE_API int nudge_tell(struct nudge_member *me, nudge_id to, const void *data, size_t size,
                         uint64_t tag, int64_t timeout);

/** The member that caused @me's latest refusal, or 0 if none did. */
NUDGE_API nudge_id nudge_held_by(const struct nudge_member *me);

/* == Batches == */

#define NUDGE_BATCH_FOLD 0x1u /* leave out repeats: the same channel, payload and tag */

/** Make an empty batch in private memory, which any member of @bus may publish. */
NUDGE_API int nudge_batch_create(const struct nudge_bus *bus, uint32_t flags,
                                 struct nudge_batch **batch);

/** Free @batch. NULL is ignored. */
NUDGE_API void nudge_batch_destroy(struct nudge_batch *batch);

/**
 * Copy a message into @batch. Towards max_batch it counts its name, its payload and at most 34
 * bytes more.
 *
 * Return: 0, -ENAMETOOLONG, -EMSGSIZE past max_payload, or -E2BIG past max_batch.
 */
NUDGE_API int nudge_batch_add(struct nudge_batch *batch, const char *channel, const void *data,
                              size_t size, uint64_t tag);

/** The number of messages in @batch, which serves as a savepoint. */
NUDGE_API size_t nudge_batch_mark(const struct nudge_batch *batch);

/** Keep only the first @mark messages; 0 empties the batch for its next use. */
NUDGE_API int nudge_batch_rewind(struct nudge_batch *batch, size_t mark);

/**
 * Publish all of @batch at one position, or none of it. The batch is left as it is.
 *
 * Return: as nudge_publish_wait().
 */
NUDGE_API int nudge_publish_batch(struct nudge_member *me, const struct nudge_batch *batch,
                                  int64_t timeout);

/**
 * Do all of nudge_publish_batch() that can fail, and copy @batch to the bus, where nobody sees
 * it yet. If the process dies before nudge_commit() or nudge_abort(), each of the batch's channels
 * gets a gap instead: at the next join or nudge_reap(), or within about 100 ms while any member
 * goes on publishing or receiving.
 *
 * Return: 0, or the errors of nudge_publish_wait().
 */
NUDGE_API int nudge_prepare(struct nudge_member *me, const struct nudge_batch *batch,
                            int64_t timeout);

/**
 * Publish the prepared batch. Cannot be refused, and neither allocates nor waits. The bus's order
 * is the order of the commits, not of the prepares.
 *
 * Return: 0, or the number of subscribers that could not be woken; -EINVAL if none is prepared.
 */
NUDGE_API int nudge_commit(struct nudge_member *me);

/** Discard the prepared batch, if there is one. */
NUDGE_API void nudge_abort(struct nudge_member *me);

/* == Barriers == */

/**
 * Send @reasons, which may be 0, and NUDGE_BARRIER to every other member. @barrier gets the
 * number to wait for. The barrier does not wait for a member that joins later, so a member must
 * read whatever state the barriers guard after it joins, and not before.
 *
 * Return: 0, or the number of members that could not be woken.
 */
NUDGE_API int nudge_barrier_start(struct nudge_member *me, uint64_t reasons, uint64_t *barrier);

/**
 * The latest barrier whose reasons @me has taken. If your signal handler takes the reasons and
 * stores them, call this before you read that store, or it could name a barrier that came after.
 *
 * Signals: async-signal-safe; keeps errno.
 */
NUDGE_API uint64_t nudge_barrier_due(const struct nudge_member *me);

/**
 * Declare that @me has acted on every barrier up to @barrier, which is at most the one due.
 *
 * Signals: async-signal-safe; keeps errno.
 */
NUDGE_API int nudge_barrier_ack(struct nudge_member *me, uint64_t barrier);

/**
 * Find which other members are late, which is to say have not acknowledged @barrier. Those that
 * it lists are alive, and if all the late are dead it reaps them and returns 0.
 *
 * While some are late, one NUDGE_ACKED tells when to test again. It comes when a member
 * acknowledges or goes, and after 100 ms in any case, since the late may have died.
 *
 * Return: how many are late; the first @capacity are in @late.
 */
NUDGE_API int nudge_barrier_test(struct nudge_member *me, uint64_t barrier, nudge_id *late,
                                 size_t capacity);

/**
 * Wait until nobody is late, looking for deaths every 100 ms.
 *
 * Another member's barrier must not wait for @me meanwhile, so this runs @me's handlers for it and
 * acknowledges it. Reasons that have no handler stay pending. Those that you took before the call
 * count as acted on.
 *
 * Return: as nudge_barrier_test(), so above 0 only once @timeout has passed; or -EINTR if such a
 *         barrier came with a reason that has no handler, or after messages that are unread: take
 *         the reasons, act, read, acknowledge and wait again.
 */
NUDGE_API int nudge_barrier_wait(struct nudge_member *me, uint64_t barrier, int64_t timeout,
                                 nudge_id *late, size_t capacity);

/* == Statistics == */

/** The bus's counters since the last reset, and the state of its queue. */
struct nudge_stats {
	size_t size;
	uint64_t necessary_wakeups;   /* a member woken for a message found one */
	uint64_t unnecessary_wakeups; /* it found none */
	uint64_t signaled_needed;     /* a publish woke a subscriber of its channel */
	uint64_t signaled_uncertain;  /* it woke one that only seemed to have subscribed */
	uint64_t avoided_wakeups;     /* it left a subscriber of other channels undisturbed */
	uint64_t already_advancing;   /* its subscriber was awake or already woken */
	uint64_t already_ahead;       /* its subscriber had read past it */
	uint64_t wake_calls;          /* system calls that woke somebody, for sends too */
	uint64_t position;            /* of the next batch */
	uint64_t queue_used;          /* batches from the slowest reader's position to that one */
	uint64_t queue_capacity;      /* the most batches that the queue holds */
	uint64_t backlog_used;        /* bytes of backlog_size, in blocks of 16 KiB */
	uint64_t blocks_held;         /* blocks of memory that members have locked for writing */
	uint64_t members;             /* with any that have died and have not been reaped */
};

#define NUDGE_STATS_INIT                                                                           \
	{                                                                                          \
		sizeof(struct nudge_stats), 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0               \
	}

/** Read the statistics. Disturbs nobody and needs no member. */
NUDGE_API int nudge_stats_read(const struct nudge_bus *bus, struct nudge_stats *stats);

/** Start the counters again from zero, for every reader. */
NUDGE_API int nudge_stats_reset(struct nudge_bus *bus);

/** The state of one member. */
struct nudge_member_info {
	size_t size;
	uint64_t lag;     /* positions from its oldest unread one to the newest, wanted or not */
	uint64_t backlog; /* bytes that it is owed, as backlog_limit counts them */
	int32_t pid;      /* in its own pid namespace */
	uint32_t flags;   /* as it joined */
	uint32_t latch;   /* the one in use, never NUDGE_LATCH_AUTO */
	uint32_t alive;   /* 0 if its process is certainly dead */
	uint32_t behind;  /* 1 if publishes to its channels are refused */
	uint32_t reserved;
	char name[NUDGE_MAX_NAME + 1];
};

#define NUDGE_MEMBER_INFO_INIT                                                                     \
	{                                                                                          \
		sizeof(struct nudge_member_info), 0, 0, 0, 0, 0, 0, 0, 0, ""                       \
	}

/**
 * Describe @member. Disturbs nobody.
 *
 * Return: 0, or -ESRCH.
 */
NUDGE_API int nudge_describe(const struct nudge_bus *bus, nudge_id member,
                             struct nudge_member_info *info);

#ifdef __cplusplus
}
#endif

#endif
