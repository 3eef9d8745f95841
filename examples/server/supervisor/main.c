/*
 * main.c: nudge-server, a LISTEN/NOTIFY server for PostgreSQL's clients.
 * docs/server.md has a map of the source.
 */
#include <signal.h>
#include <stdlib.h>

#include "common/fds.h"
#include "common/log.h"
#include "process/logger.h"
#include "supervisor/options.h"
#include "supervisor/supervisor.h"

int main(int argc, char **argv)
{
	occupy_standard_fds();
	log_set_style((struct log_style){.program = "nudge-server"});

	struct config config = read_options(argc, argv);

	raise_fd_limit();
	signal(SIGPIPE, SIG_IGN);
	if (!logger_start())
		return EXIT_FAILURE;

	int status = supervise(&config);

	logger_stop();
	return status;
}
