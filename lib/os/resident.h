/* resident.h: keeping the library's code in memory once it has been used. */
#ifndef NUDGE_OS_RESIDENT_H
#define NUDGE_OS_RESIDENT_H

/*
 * Makes dlclose() leave in place whichever object holds this library: itself, or a plug-in that
 * links it statically. A signal's handler and a thread's destructors outlive every member, and
 * would otherwise run code that is gone.
 *
 * Any thread may call it, whenever a handle is made. It takes the loader's lock, so never call it
 * in a signal handler or inside a pthread_once().
 */
void nu_resident_stay(void);

#endif
