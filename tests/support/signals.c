/* signals.c: installing a handler. */
#include "signals.h"

#include "expect.h"

void handle_signal(int signal, void (*handler)(int))
{
	OK(sigaction(signal, &(struct sigaction){.sa_handler = handler}, NULL));
}

void handle_signal_and_restart(int signal, void (*handler)(int))
{
	struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};

	OK(sigaction(signal, &action, NULL));
}

void ignore_signal(int signal)
{
	(void)signal;
}
