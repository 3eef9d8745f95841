/* options.h: the command line. */
#ifndef BRIDGE_OPTIONS_H
#define BRIDGE_OPTIONS_H

#include "bridge.h"

/* Dies of bad options, and wipes the address from @argv. */
void parse_options(int argc, char **argv, struct config *config);

#endif
