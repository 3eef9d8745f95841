/* SPDX-License-Identifier: MIT */
/*
 * titled.c: the bridge's options.c as a system with setproctitle() builds it, except that the
 * title goes to the log, where a test can read it on any system.
 */
#include <stdlib.h>
#include <unistd.h>

#include "common/log.h"

#undef HAVE_SETPROCTITLE
#define HAVE_SETPROCTITLE
#define setproctitle(...) log_line("title: " __VA_ARGS__)

#include "../../examples/bridge/options.c" /* NOLINT(bugprone-suspicious-include) */
