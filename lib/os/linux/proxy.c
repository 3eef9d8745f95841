/* proxy.c: the fd that a host polls. */
#include "os/fd.h"
