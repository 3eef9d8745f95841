/* service_none.c: for a build without libsystemd. */
#include "supervisor/service.h"

int service_sockets(int *first)
{
	*first = -1;
	return 0;
}

void service_ready(void)
{
}

void service_reloading(void)
{
}

void service_stopping(void)
{
}
