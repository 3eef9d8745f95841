/*
 * main.c: nudge-server, a LISTEN/NOTIFY server for PostgreSQL's clients.
 * docs/server.md has a map of the source.
 */
#include <signal.h>

#include "common/fds.h"
#include "common/log.h"
#include "supervisor/options.h"
#include "supervisor/supervisor.h"

int main(int argc, char **argv)
{
	occupy_standard_fds();
	log_set_style((struct log_style){.program = "nudge-server"});

	struct config config = read_options(argc, argv);

	/* From here on, the messages are a log that several processes write. */
	log_set_style((struct log_style){.program = "nudge-server", .stamped = true});
	raise_fd_limit();
	signal(SIGPIPE, SIG_IGN);
	return supervise(&config);
}
