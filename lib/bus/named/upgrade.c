/* upgrade.c: converting a named bus of an earlier format. */
#include "bus/bus.h"
