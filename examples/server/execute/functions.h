/* functions.h: the functions that a SELECT can call. */
#ifndef SERVER_FUNCTIONS_H
#define SERVER_FUNCTIONS_H

#include "base/list.h"
#include "state/statement.h"

enum {
	MAX_ARGUMENTS = 3,
	WAKEUP_COUNTERS = 7
};

struct session;

struct call {
	struct session *session;
	const char *arguments[MAX_ARGUMENTS];
	const char *result; /* "" unless the function sets it, which is the value of void */
	/* Where a function of EACH_ELEMENT puts its result instead. */
	struct list *set;
	struct arena *set_arena;
};

struct function {
	const char *name;
	uint32_t result; /* 0 for the type of its argument's elements */
	enum source source;
	/* Sets the worker's error if it fails. NULL if it is a source whose rows rows.c makes. */
	bool (*run)(struct call *call);
	uint32_t arguments[MAX_ARGUMENTS + 1]; /* their types, up to a 0 */
	const char *column;                    /* its name after FROM; NULL for that of the alias */
};

bool is_function(const char *name);
bool returns_set(const char *name);
/* Returns NULL if none by that name takes @count arguments. */
const struct function *function_find(const char *name, size_t count);

extern const char *const wakeup_counter_names[WAKEUP_COUNTERS];
void read_wakeup_counters(struct session *session, const char *values[WAKEUP_COUNTERS]);

#endif
