/*
 * logger.c: every process puts its lines into a pipe that does not block, and the logger copies
 * them to standard error. Setting O_NONBLOCK there would be simpler, but would also change it for
 * the shell and for every other program that shares it.
 */
#include "process/logger.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/fds.h"
#include "common/log.h"

#define TIME_TO_FINISH SECOND

static _Atomic uint64_t *lost; /* in shared memory */
static int pipe_end = -1;      /* to read in the logger, and to write in the others */
static pid_t logger;

static void log_through(void (*write_line)(char *line, size_t size))
{
	log_set_style((struct log_style){
		.program = "nudge-server", .stamped = true, .write = write_line});
}

/* == The logger == */

static void on_alarm(int number)
{
	(void)number;
}

/* While it is on, a call that blocks is interrupted every second. */
static void set_alarm(bool on)
{
	struct timeval period = {.tv_sec = on};

	setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL);
}

static bool server_has_ended(void)
{
	struct pollfd lines = {.fd = pipe_end, .events = POLLIN};

	return poll(&lines, 1, 0) > 0 && lines.revents & POLLHUP;
}

/* Wait for standard error as long as the server runs. Returns false if it refuses the line. */
static bool write_all(const char *line, size_t size)
{
	while (size > 0) {
		ssize_t written = write(STDERR_FILENO, line, size);

		if (written >= 0) {
			line += written;
			size -= written;
			continue;
		}
		if (errno == EAGAIN &&
		    poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, -1) > 0)
			continue;
		if (errno != EINTR)
			return false;
		if (server_has_ended())
			_exit(EXIT_FAILURE);
	}
	return true;
}

static bool report_written;

static void write_report(char *line, size_t size)
{
	report_written = write_all(line, size);
}

static void report_losses(void)
{
	static uint64_t reported;
	uint64_t total = *lost;

	if (total == reported)
		return;
	log_line("lost %" PRIu64 " lines of this log, which standard error could not take",
	         total - reported);
	if (report_written)
		reported = total;
}

static _Noreturn void run_logger(void)
{
	char text[2 * PIPE_BUF];
	size_t size = 0;
	sigset_t no_signals;

	/* A signal to the whole process group must not cost the lines that it causes. */
	signal(SIGTERM, SIG_IGN);
	signal(SIGINT, SIG_IGN);
	signal(SIGHUP, SIG_IGN);
	sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
	sigemptyset(&no_signals);
	sigprocmask(SIG_SETMASK, &no_signals, NULL);
	log_through(write_report);
	for (ssize_t got = 1; got > 0;) {
		char *line = text, *end;

		got = read(pipe_end, text + size, sizeof text - size);
		size += got > 0 ? got : 0;
		set_alarm(true);
		for (; (end = memchr(line, '\n', text + size - line)); line = end + 1)
			if (!write_all(line, end + 1 - line))
				++*lost;
		report_losses();
		set_alarm(false);
		size -= line - text;
		memmove(text, line, size);
	}
	_exit(EXIT_SUCCESS);
}

/* == The other processes == */

/* A pipe takes PIPE_BUF bytes whole or not at all. A line's end has the cause, so keep that. */
static size_t cut_out_middle(char *line, size_t size)
{
	const size_t half = PIPE_BUF / 2, dots = 3;

	if (size <= PIPE_BUF)
		return size;
	memset(line + half - dots, '.', dots);
	memmove(line + half, line + size - half, half);
	return PIPE_BUF;
}

static void send_to_logger(char *line, size_t size)
{
	size = cut_out_middle(line, size);
	if (write(pipe_end, line, size) >= 0)
		return;
	/* If somebody has killed the logger, a log that may block is better than none. */
	if (errno != EPIPE || write(STDERR_FILENO, line, size) < 0)
		++*lost;
}

bool logger_start(void)
{
	int ends[2];

	lost = mmap(NULL, sizeof *lost, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANON, -1, 0);
	if (lost == MAP_FAILED || pipe(ends) < 0 || (logger = fork()) < 0) {
		log_line("cannot start the logger: %s", strerror(errno));
		return false;
	}
	if (logger == 0) {
		close(ends[1]);
		pipe_end = ends[0];
		run_logger();
	}
	close(ends[0]);
	pipe_end = make_nonblocking(ends[1]);
#ifdef F_SETPIPE_SZ
	/* A gap can disconnect thousands of clients before the logger next gets to run. */
	fcntl(pipe_end, F_SETPIPE_SZ, MIB);
#endif
	log_through(send_to_logger);
	return true;
}

void logger_stop(void)
{
	int64_t deadline = now() + TIME_TO_FINISH;

	close_fd(&pipe_end);
	while (waitpid(logger, NULL, WNOHANG) == 0 && now() < deadline)
		sleep_for(MILLISECOND);
}

uint64_t logger_lost_lines(void)
{
	return *lost;
}
