/*
 * commands.h: a command is a function from a request to an exit status. main.c has checked which
 * options and how many operands it is given.
 */
#ifndef CTL_COMMANDS_H
#define CTL_COMMANDS_H

#include "options.h"

/* admin.c */
int run_create(const struct request *request);
int run_remove(const struct request *request);
int run_reap(const struct request *request);

/* publish.c */
int run_put(const struct request *request);

/* Each of these has a file of its name. */
int run_members(const struct request *request);
int run_stats(const struct request *request);
int run_listen(const struct request *request);
int run_publish(const struct request *request);
int run_send(const struct request *request);
int run_work(const struct request *request);
int run_queues(const struct request *request);

#endif
