/* reminder.c: telling a waiter to try again. */
#include "bus/bus.h"
