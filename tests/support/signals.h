/* signals.h: a test's own signal handlers. */
#ifndef SUPPORT_SIGNALS_H
#define SUPPORT_SIGNALS_H

#include <signal.h>

/* Without SA_RESTART, so the signal interrupts a blocking call. */
void handle_signal(int signal, void (*handler)(int));

/* With SA_RESTART, as signal() installs it. */
void handle_signal_and_restart(int signal, void (*handler)(int));

/* A handler that does nothing. */
void ignore_signal(int signal);

#endif
