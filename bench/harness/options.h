/* options.h: the command line, described by tables that also yield the help text. */
#ifndef BENCH_OPTIONS_H
#define BENCH_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

#define MAX_LIST 32
#define MAX_RUNS 99
#define MIN_TRIAL_SECONDS 0.001
#define MAX_TRIAL_SECONDS 3600

struct list {
	int count;
	int at[MAX_LIST];
};

/* One option of the command line. A table of them ends with a NULL name. */
struct setting {
	const char *name;
	const char *argument; /* as the help shows it */
	const char *help;

	/* Where the value goes. Exactly one is set, and so gives the option's type. */
	bool *flag;
	int *integer;
	struct list *list; /* of integers */
	double *real;
	int64_t *duration; /* given in seconds, and kept in nanoseconds */
	const char **text;

	/* The range of a number, as it is given. */
	double least, most;
	/* If set, an integer is given as one of these words, and is its index. Ends with NULL. */
	const char *const *words;
};

/* The options that every scenario takes. */
extern struct options {
	int64_t duration; /* of a trial */
	int runs;
	const char *contenders;
	bool json;
	bool help;
} options;

/* Parse those options and a scenario's @own. A mistake ends the program. */
void options_parse(int argc, char **argv, const struct setting *own);

/* Parse the comma-separated @text into the list of @setting. */
void options_parse_list(const struct setting *setting, const char *text);

void options_print_help(const struct setting *own);

#endif
