/*
 * raw.c: the primitives under the latches, each in its cheapest form: one call to wake and one
 * that blocks, with no deadline and no poll() before a read(). Only RAW_EVENTFD_POLL has that
 * poll(), as an event loop must.
 */
#include <linux/futex.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "harness/children.h"
#include "harness/crew.h"
#include "harness/fatal.h"
#include "transport.h"

/* One for each topic, in shared memory. Its owner is the process that hears the topic. */
static struct mailbox {
	OWN_LINE _Atomic uint64_t stamp;
	atomic_uint sends; /* how many there have been; also the futex word */
	OWN_LINE pid_t owner;
	int fds[2]; /* to read and to write */
} * mailboxes, *inbox, *outbox;

static unsigned received;
static int inbox_fd;

static void close_fds(void)
{
	for (int topic = 0; topic < TOPICS; topic++) {
		close(mailboxes[topic].fds[0]);
		close(mailboxes[topic].fds[1]);
	}
}

static void make_fds(int fds[2])
{
	if (plan.variant == RAW_PIPE) {
		if (pipe(fds) != 0)
			fatal_errno("pipe");
		return;
	}
	/* With two fds, an eventfd can be used and closed as a pipe is. */
	fds[0] = eventfd(0, 0);
	if (fds[0] < 0 || (fds[1] = dup(fds[0])) < 0)
		fatal_errno("eventfd");
}

static const char *open_mailboxes(void)
{
	mailboxes = crew_memory(TOPICS * sizeof *mailboxes);
	if (plan.variant == RAW_EVENTFD || plan.variant == RAW_EVENTFD_POLL ||
	    plan.variant == RAW_PIPE) {
		for (int topic = 0; topic < TOPICS; topic++)
			make_fds(mailboxes[topic].fds);
		children_on_stop(close_fds);
	}
	return NULL;
}

static void do_nothing(int number)
{
	(void)number;
}

static void join(struct endpoint endpoint)
{
	sigset_t urgent;

	if (endpoint.sends_on != NO_TOPIC)
		outbox = &mailboxes[endpoint.sends_on];
	if (endpoint.hears == NO_TOPIC)
		return;
	inbox = &mailboxes[endpoint.hears];
	inbox->owner = getpid();

	sigemptyset(&urgent);
	sigaddset(&urgent, SIGURG);
	sigprocmask(SIG_BLOCK, &urgent, NULL);
	sigaction(SIGURG, &(struct sigaction){.sa_handler = do_nothing}, NULL);
	inbox_fd = plan.variant == RAW_SIGNALFD ? signalfd(-1, &urgent, 0) : inbox->fds[0];
	if (inbox_fd < 0)
		fatal_errno("signalfd");
}

/* RAW_CACHE_LINE neither wakes nor blocks, so its receiver spins. */
static long wake(void)
{
	switch (plan.variant) {
	case RAW_FUTEX:
		return syscall(SYS_futex, &outbox->sends, FUTEX_WAKE, 1, NULL, NULL, 0);
	case RAW_EVENTFD:
	case RAW_EVENTFD_POLL:
	case RAW_PIPE:
		return eventfd_write(outbox->fds[1], 1);
	case RAW_KILL:
	case RAW_SIGNALFD:
		return kill(outbox->owner, SIGURG);
	default:
		return 0;
	}
}

static void block(void)
{
	static const sigset_t none_blocked;
	struct signalfd_siginfo discarded; /* the largest thing that any of the fds gives */

	switch (plan.variant) {
	case RAW_FUTEX:
		syscall(SYS_futex, &inbox->sends, FUTEX_WAIT, received, NULL, NULL, 0);
		break;
	case RAW_EVENTFD_POLL:
		if (poll(&(struct pollfd){.fd = inbox_fd, .events = POLLIN}, 1, -1) < 0)
			fatal_errno("poll");
		__attribute__((fallthrough));
	case RAW_EVENTFD:
	case RAW_PIPE:
	case RAW_SIGNALFD:
		if (read(inbox_fd, &discarded, sizeof discarded) < 0)
			fatal_errno("read");
		break;
	case RAW_KILL:
		sigsuspend(&none_blocked);
		break;
	default:
		break;
	}
}

static void send_stamp(uint64_t stamp)
{
	static unsigned sent;

	atomic_store_explicit(&outbox->stamp, stamp, memory_order_relaxed);
	atomic_store_explicit(&outbox->sends, ++sent, memory_order_release);
	if (wake() < 0)
		fatal_errno("cannot wake the receiver");
}

static uint64_t receive_stamp(void)
{
	/* Blocks at least once, so that unread wake-ups cannot pile up in a pipe. */
	do
		block();
	while (inbox->sends == received);
	received++;
	return inbox->stamp;
}

static void leave(void)
{
}

const struct transport raw_transport = {
	.open = open_mailboxes,
	.join = join,
	.send = send_stamp,
	.receive = receive_stamp,
	.leave = leave,
};
