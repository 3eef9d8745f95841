/* resident.c: asks the loader at run time, since a plug-in's link flags are not ours to choose. */
#include "os/resident.h"

#include <dlfcn.h>

#include "base/atomics.h"
#include "os/cancel.h"

/* Weak, so that nobody has to link libdl: a process without it cannot unload anything. */
#pragma weak dladdr
#pragma weak dlerror
#pragma weak dlopen

void nu_resident_stay(void)
{
	static atomic_bool asked;
	Dl_info object;

	if (EXCHANGE(asked, true, relaxed) || !dladdr || !dlopen || !dlerror)
		return;
	DEFER_CANCELLATION();

	/* This fails if we are part of the main program, and the host must not find our error. */
	if (dladdr(&asked, &object) &&
	    !dlopen(object.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE))
		dlerror();
}
