/* version.c: the library's version, which the build supplies. */
#include "nudge.h"

const char *nudge_version(void)
{
	return NUDGE_VERSION;
}
