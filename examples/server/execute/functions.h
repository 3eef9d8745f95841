/* functions.h: the functions that a SELECT can call. */
#ifndef SERVER_FUNCTIONS_H
#define SERVER_FUNCTIONS_H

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
};

struct function {
	const char *name;
	uint32_t result;
	enum source source;
	/* Sets the worker's error if it fails. NULL for a function that is a source of rows. */
	bool (*run)(struct call *call);
	uint32_t arguments[MAX_ARGUMENTS + 1]; /* their types, up to a 0 */
};

bool is_function(const char *name);
/* Returns NULL if none by that name takes @count arguments. */
const struct function *function_find(const char *name, size_t count);

extern const char *const wakeup_counter_names[WAKEUP_COUNTERS];
void read_wakeup_counters(struct session *session, const char *values[WAKEUP_COUNTERS]);

#endif
