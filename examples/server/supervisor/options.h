/* options.h: the command line. */
#ifndef SERVER_OPTIONS_H
#define SERVER_OPTIONS_H

#include "base/config.h"

/*
 * For main(), once. The result has every default filled in, and points into @argv. Exits after
 * --help and --version, and with EXIT_USAGE if the command line is wrong.
 */
struct config read_options(int argc, char **argv);

#endif
