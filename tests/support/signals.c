/* signals.c: installing a handler. */
#include "signals.h"

#include "expect.h"

void handle_signal(int signal, void (*handler)(int))
{
	OK(sigaction(signal, &(struct sigaction){.sa_handler = handler}, NULL));
}

void ignore_signal(int signal)
{
	(void)signal;
}
