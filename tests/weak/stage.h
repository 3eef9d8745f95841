/* stage.h: what the scenarios share: a bus in the checker's memory, and the application's words. */
#ifndef WEAK_STAGE_H
#define WEAK_STAGE_H

#include "checker.h"
#include "nudge.h"

#define TEXT_(line) #line
#define TEXT(line) TEXT_(line)
#define CHECK(condition)                                                                           \
	((condition) ? (void)0 : checker_fail(__FILE__ ":" TEXT(__LINE__) ": " #condition))

#define SLOTS 6
#define RELOAD NUDGE_REASON(0)

/* Each list ends with an entry that has no name. */
extern const struct scenario reason_scenarios[], channel_scenarios[], member_scenarios[],
	barrier_scenarios[], job_scenarios[];

extern struct nudge_bus *bus;
extern struct nudge_member *members[SLOTS]; /* or NULL: the actors', and then idle ones */

/* Makes a bus, the smallest unless @options say otherwise. */
void stage_open(struct nudge_bus_options options);
void stage_close(void);

/* The member sleeps at once, unless it is to spin. */
struct nudge_member *join(int actor, uint32_t flags);
struct nudge_member *join_spinning(int actor);
void leave(int actor);

/* Holds the caller until cue() has been called @count times in all. Neither orders any memory. */
void await_cues(int count);
void cue(void);

/* The application's words start as 0. They are relaxed, so all their ordering is lib/'s. */
uint64_t app_load(int word);
void app_store(int word, uint64_t value);

#endif
