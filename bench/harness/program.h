/* program.h: runs other programs, such as servers, as children that end with the trial. */
#ifndef BENCH_PROGRAM_H
#define BENCH_PROGRAM_H

#include <pwd.h>
#include <stdbool.h>

#define ARGV(...) ((const char *const[]){__VA_ARGS__, NULL})

struct program {
	const char *const *argv;
	int stop_signal;           /* makes it end its own children, then itself */
	const struct passwd *user; /* to run it as, or NULL */
	const char *input;         /* a file for its stdin, or NULL */
};

/*
 * Start @program, and wait until it prints a line that holds @ready.
 * Return: what follows @ready, until the next call; or NULL, having shown what it printed.
 */
const char *program_start(const struct program *program, const char *ready);

/* Run @program to its end while there is no other child. Shows what it printed if it fails. */
bool program_run(const struct program *program);

#endif
