/* version.c: the library's version. */
#include "nudge.h"

const char *nudge_version(void)
{
	return NUDGE_VERSION;
}
