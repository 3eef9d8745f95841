/* options.h: the command line, described by tables that also yield the help text. */
#ifndef BENCH_OPTIONS_H
#define BENCH_OPTIONS_H

#include <stdbool.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define EXIT_USAGE 2
#define MAX_LIST 32
#define MAX_RUNS 99
#define MIN_SECONDS 0.001
#define MAX_SECONDS 3600

struct list {
	int count;
	int at[MAX_LIST];
};

/* An option. The one pointer that is set gives its type. A table ends with a NULL name. */
struct setting {
	const char *name;
	const char *argument; /* as the help shows it */
	const char *help;
	bool *flag;
	int *integer;
	double *real;
	struct list *list;
	const char **text;
	double least, most;
	const char *const *words; /* ends with NULL; given in place of numbers, for their indices */
};

/* What every scenario takes. */
extern struct common {
	double seconds;
	int runs;
	const char *contenders;
	bool json;
	bool help;
} common;

/* Parse the common options and @own. A mistake ends the program. */
void options_parse(int argc, char **argv, const struct setting *own);

/* Parse the comma-separated @text into the list of @setting. */
void options_parse_list(const struct setting *setting, const char *text);

void options_print_help(const struct setting *own);

#endif
