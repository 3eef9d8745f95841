/*
 * supervisor.c: only this process accepts, so a client wakes nobody else and goes to the worker
 * that has the fewest. It never handles a query or a notification.
 */
#include "supervisor/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/log.h"
#include "process/sockets.h"
#include "supervisor/bus.h"
#include "supervisor/handover.h"
#include "wire/error.h"
#include "worker.h"

enum {
	TCP,
	UNIX,
	LISTENERS,
	ACCEPTS_PER_TURN = 64
};

/* Beyond --max-connections, for cancel requests and for clients to be told that they are refused.
 */
enum {
	SPARE_WORKERS = 64
};

#define PAUSE (20 * MILLISECOND)        /* of accepting, when a client cannot be placed */
#define RESPAWN_GAP (200 * MILLISECOND) /* between two starts at one post */
#define PATROL SECOND                   /* between looks at a named bus */
#define GRACE (3 * SECOND)              /* for workers to stop by themselves */

struct child {
	pid_t pid; /* 0 if its post is vacant */
	struct handover handover;
	int64_t started;
};

struct supervisor {
	struct server server;
	struct membership membership;
	struct child *children; /* one for each post */
	unsigned living, last_chosen;
	int listeners[LISTENERS];
	struct sockaddr_un socket_address;
	unsigned port;
	int lifeline; /* the end that only we hold */
	int spare_fd; /* given up to tell a client that there are no more */
	int unplaced; /* a client that no worker could take yet, or -1 */
	bool accepting, announced, failed;
};

static void close_fd(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

/* Let go of all that is the supervisor's own, in a new worker or at the end. */
static void release(struct supervisor *s)
{
	membership_end(&s->membership);
	close_fd(&s->listeners[TCP]);
	close_fd(&s->listeners[UNIX]);
	close_fd(&s->lifeline);
	close_fd(&s->spare_fd);
	close_fd(&s->unplaced);
	for (unsigned i = 0; i < s->server.config->workers; i++)
		if (s->children[i].pid)
			handover_end(&s->children[i].handover);
	free(s->children);
}

/* The worker gets @fd, and we keep @channel. Returns false and sets errno on failure. */
static bool spawn(struct supervisor *s, unsigned index, int fd, int channel)
{
	struct post *post = &s->server.roster->posts[index];

	post->member = 0;
	post->sockets = channel < 0;
	post->taken = 0;
	block_signals(true);

	pid_t pid = fork();

	if (pid == 0) {
		close_fd(&channel);
		release(s);

		int status = worker_run(&s->server, post, fd);

		nudge_bus_close(s->server.bus);
		exit(status);
	}
	block_signals(false);
	if (pid < 0)
		return false;
	s->children[index] = (struct child){pid, {.channel = channel}, now()};
	s->living++;
	return true;
}

static void fill_vacancies(struct supervisor *s)
{
	for (unsigned i = 0; i < s->server.config->workers; i++) {
		struct child *child = &s->children[i];
		int ends[2] = {-1, -1};

		if (child->pid || (child->started && now() - child->started < RESPAWN_GAP))
			continue;
		child->started = now();
		if (make_channel(ends) == 0 && spawn(s, i, ends[1], ends[0])) {
			log_event("started worker %d", (int)child->pid);
		} else {
			log_event("cannot start a worker: %s", strerror(errno));
			close_fd(&ends[0]);
			s->failed |= !s->announced;
		}
		close_fd(&ends[1]);
	}
}

static void bury(struct supervisor *s, unsigned index, int status)
{
	struct child *child = &s->children[index];
	struct roster *roster = s->server.roster;

	if (WIFSIGNALED(status))
		log_event("worker %d was killed by signal %d", (int)child->pid, WTERMSIG(status));
	else if (status != 0 || (s->server.config->workers && !roster->stopping))
		log_event("worker %d exited with status %d", (int)child->pid, WEXITSTATUS(status));
	if (status != 0) {
		nudge_reap(s->server.bus, child->pid);
		roster_evict(roster, &roster->posts[index]);
	}
	roster->posts[index].member = 0;
	handover_end(&child->handover);
	child->pid = 0;
	s->living--;
	s->failed |= !s->announced && !told_to_stop();
}

static void reap(struct supervisor *s, int options)
{
	int status;

	for (pid_t pid; s->living > 0 && (pid = waitpid(-1, &status, options)) > 0;)
		for (unsigned i = 0; i < s->server.roster->post_count; i++)
			if (s->children[i].pid == pid)
				bury(s, i, status);
}

/* Equally busy workers take turns. */
static unsigned least_busy(const struct supervisor *s)
{
	const struct post *posts = s->server.roster->posts;
	unsigned count = s->server.config->workers, best = (s->last_chosen + 1) % count;

	for (unsigned step = 2; step <= count; step++) {
		unsigned i = (s->last_chosen + step) % count;

		if (s->children[i].pid &&
		    (!s->children[best].pid || posts[i].sockets < posts[best].sockets))
			best = i;
	}
	return best;
}

/* Returns false if no worker can take it now. One that is stuck or has just died is passed over. */
static bool hand_over(struct supervisor *s, int fd)
{
	unsigned count = s->server.config->workers, best = least_busy(s);

	for (unsigned step = 0; step < count; step++) {
		unsigned i = (best + step) % count;

		if (s->children[i].pid &&
		    handover_send(&s->children[i].handover, &s->server.roster->posts[i], fd)) {
			s->last_chosen = i;
			return true;
		}
	}
	return false;
}

static void fork_for(struct supervisor *s, int fd)
{
	unsigned index = 0;

	while (index < s->server.roster->post_count && s->children[index].pid)
		index++;
	if (index == s->server.roster->post_count)
		turn_away(fd, "--max-connections is reached");
	else if (!spawn(s, index, fd, -1))
		turn_away(fd, strerror(errno));
}

static void place(struct supervisor *s, int fd)
{
	s->unplaced = -1;
	if (s->server.config->workers == 0) {
		fork_for(s, fd);
		close(fd);
	} else if (!hand_over(s, fd)) {
		s->unplaced = fd;
	}
}

/* Returns false if even that was not possible. */
static bool refuse_for_lack_of_files(struct supervisor *s, int listener)
{
	close_fd(&s->spare_fd);

	int fd = accept_client(listener, false);
	bool refused = fd >= 0;

	if (refused)
		turn_away(fd, OUT_OF_FILES);
	close_fd(&fd);
	s->spare_fd = open("/dev/null", O_RDONLY);
	return refused;
}

/* Returns false if accepting should pause. */
static bool accept_some(struct supervisor *s, int listener)
{
	for (int i = 0; i < ACCEPTS_PER_TURN && s->unplaced < 0; i++) {
		int fd = accept_client(listener, listener == s->listeners[TCP]);

		if (fd >= 0)
			place(s, fd);
		else if (errno == EMFILE || errno == ENFILE)
			return refuse_for_lack_of_files(s, listener);
		else
			return errno == EAGAIN || errno == EINTR || errno == ECONNABORTED;
	}
	return s->unplaced < 0;
}

static void set_accepting(struct supervisor *s, bool accepting)
{
	for (int i = 0; i < LISTENERS && accepting != s->accepting; i++)
		if (s->listeners[i] >= 0)
			nudge_waitset_change(s->membership.set, s->listeners[i],
			                     accepting ? NUDGE_READABLE : 0, NULL);
	s->accepting = accepting;
}

static void announce_when_ready(struct supervisor *s)
{
	const struct config *config = s->server.config;

	for (unsigned i = 0; i < config->workers; i++)
		if (!s->server.roster->posts[i].member)
			return;
	if (config->socket_dir)
		log_event("accepting clients at %s", s->socket_address.sun_path);
	log_event("listening on 127.0.0.1:%u (loopback and Unix sockets only: there are no "
	          "passwords)",
	          s->port);
	s->announced = true;
}

static void check_bus(struct supervisor *s, int result)
{
	if (result >= 0 || result == -ETIMEDOUT)
		return;
	if (!s->failed)
		log_event("cannot go on with the bus: %s", nudge_strerror(result));
	s->failed = true;
}

/* Returns the number of events, or a negative errno. */
static int await(struct supervisor *s, int64_t timeout, struct nudge_event events[LISTENERS])
{
	uint64_t reasons = 0;
	int count = nudge_waitset_wait(s->membership.set, timeout, &reasons, events, LISTENERS);

	check_bus(s, count);
	if (reasons & REASON_WORKERS)
		reap(s, WNOHANG);
	for (unsigned i = 0; reasons & REASON_TAKEN && i < s->server.config->workers; i++)
		handover_release(&s->children[i].handover, &s->server.roster->posts[i]);
	if (reasons & NUDGE_BARRIER)
		nudge_barrier_ack(s->membership.me, nudge_barrier_due(s->membership.me));
	return count;
}

/* We subscribe to nothing, but receiving also finds a program that died with a batch prepared.
 * On a quiet bus nobody else would, and its channels' listeners would not hear of the gap. */
static void patrol(struct supervisor *s)
{
	struct nudge_message message;

	check_bus(s, nudge_receive(s->membership.me, &message));
}

static void run(struct supervisor *s)
{
	int64_t longest = s->server.config->bus ? PATROL : NUDGE_FOREVER;

	while (!told_to_stop() && !s->failed) {
		struct nudge_event events[LISTENERS];

		fill_vacancies(s);
		if (!s->announced)
			announce_when_ready(s);

		bool settled = s->accepting && s->living >= s->server.config->workers;
		int count = await(s, settled ? longest : PAUSE, events);
		bool accepting = true;

		if (s->server.config->bus)
			patrol(s);
		if (s->unplaced >= 0)
			place(s, s->unplaced);
		for (int i = 0; i < count; i++)
			accepting &= accept_some(s, events[i].fd);
		set_accepting(s, accepting && s->unplaced < 0);
	}
}

static void stop_workers(struct supervisor *s)
{
	struct roster *roster = s->server.roster;
	struct nudge_event events[LISTENERS];

	set_accepting(s, false);
	roster->stopping = true;
	/* Not a broadcast: on a named bus, this reason means something else to other programs. */
	for (unsigned i = 0; i < roster->post_count; i++)
		if (roster->posts[i].member)
			nudge_send(s->server.bus, roster->posts[i].member, REASON_STOP);
	for (int64_t deadline = now() + GRACE; s->living > 0 && now() < deadline;) {
		/* Once the bus has failed us, it will not tell of a worker's end. */
		if (s->failed) {
			poll(NULL, 0, PAUSE / MILLISECOND);
			reap(s, WNOHANG);
		} else {
			await(s, deadline - now(), events);
		}
	}
	for (unsigned i = 0; i < roster->post_count; i++)
		if (s->children[i].pid > 0)
			kill(s->children[i].pid, SIGKILL);
	reap(s, 0);
}

static bool open_listeners(struct supervisor *s)
{
	const char *directory = s->server.config->socket_dir;

	if ((s->listeners[TCP] = listen_on_loopback(&s->port)) < 0)
		return false;
	if (directory &&
	    (s->listeners[UNIX] = listen_in_directory(directory, s->port, &s->socket_address)) < 0)
		return false;
	return true;
}

static bool watch_listeners(struct supervisor *s)
{
	for (int i = 0; i < LISTENERS; i++) {
		int result = s->listeners[i] < 0
		                     ? 0
		                     : nudge_waitset_add(s->membership.set, s->listeners[i],
		                                         NUDGE_READABLE, NULL);

		if (result < 0) {
			log_event("cannot wait for clients: %s", nudge_strerror(result));
			return false;
		}
	}
	return s->accepting = true;
}

static bool set_up(struct supervisor *s, unsigned posts)
{
	struct server *server = &s->server;
	int ends[2];

	server->roster = roster_create(posts, server->config->max_connections);
	if (!server->roster || pipe(ends) < 0) {
		log_event("cannot start: %s", strerror(errno));
		return false;
	}
	server->lifeline = ends[0];
	s->lifeline = ends[1];
	if (!open_listeners(s) || !open_bus(server, posts) ||
	    membership_begin(&s->membership, server, SUPERVISOR) < 0)
		return false;
	server->supervisor = nudge_self(s->membership.me);
	s->spare_fd = open("/dev/null", O_RDONLY);
	return watch_listeners(s);
}

int supervise(const struct config *config)
{
	unsigned posts =
		config->workers ? config->workers : config->max_connections + SPARE_WORKERS;
	struct supervisor s = {
		.server.config = config,
		.children = allocate(posts * sizeof(struct child)),
		.listeners = {-1, -1},
		.port = config->port,
		.lifeline = -1,
		.spare_fd = -1,
		.unplaced = -1,
	};

	block_signals(true);
	s.failed = !set_up(&s, posts);
	if (!s.failed) {
		run(&s);
		stop_workers(&s);
		log_event("stopped");
	}
	if (s.listeners[UNIX] >= 0)
		unlink(s.socket_address.sun_path);
	release(&s);
	nudge_bus_close(s.server.bus);
	return s.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
