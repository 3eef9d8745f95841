/* admission.c: a stranger has to go when files are short, and when there are too many of them. */
#include "client/admission.h"

#include <unistd.h>

#include "process/refuse.h"

static void evict_stranger(struct connections *connections)
{
	error_set(&connections->worker->error, TOO_MANY_CONNECTIONS,
	          TOO_MANY_CLIENTS TOO_MANY_STRANGERS);
	connection_cut_off(strangers_first_to_go(&connections->strangers));
}

static bool short_of_files(int fd)
{
	return nearly_out_of_files(fd) || !has_free_file();
}

/* If files are short, take a stranger's. Returns @fd, or the lower number that it has moved to. */
static int make_room(struct connections *connections, int fd)
{
	if (connections->strangers.count == 0 || !short_of_files(fd))
		return fd;
	evict_stranger(connections);

	int lower = nearly_out_of_files(fd) ? dup(fd) : -1;

	if (lower < 0)
		return fd;
	close(fd);
	return lower;
}

void admit_client(struct connections *connections, int fd)
{
	fd = make_room(connections, fd);
	connections_add(connections, fd, short_of_files(fd));
	if (connections->strangers.count > MAX_STRANGERS)
		evict_stranger(connections);
}
