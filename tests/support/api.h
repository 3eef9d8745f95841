/*
 * api.h: all that a test of the public interface needs. api/runner.h shows how to declare one.
 *
 * Each case runs in a process group of its own, with a fresh `bus` and an empty working directory.
 * A wait that must end has no timeout, so that a lost wake-up hangs and fails. A wait that must
 * time out comes after all that could wrongly end it, so its length does not matter: it is above
 * 0 only to take the call through its sleep.
 */
#ifndef SUPPORT_API_H
#define SUPPORT_API_H

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <nudge_jobs.h>

#include "support/api/fixture.h"
#include "support/api/latches.h"
#include "support/api/messages.h"
#include "support/api/peers.h"
#include "support/api/runner.h"
#include "support/api/steps.h"
#include "support/api/ways.h"
#include "support/children.h"
#include "support/clock.h"
#include "support/expect.h"
#include "support/fds.h"
#include "support/files.h"
#include "support/memory.h"
#include "support/random.h"
#include "support/reminders.h"
#include "support/signals.h"
#include "support/states.h"
#include "support/threads.h"
#include "support/units.h"
#include "support/users.h"

#endif
