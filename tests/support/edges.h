/* edges.h: polling an fd edge-triggered. Linux only. */
#ifndef SUPPORT_EDGES_H
#define SUPPORT_EDGES_H

#include <stdbool.h>

/* An epoll set that reports each edge of @fd once. It is readable while it has one to report. */
int watch_edges(int fd);

/* Use up the edge that @edges has to report, after waiting for one if @wait. Was there one? */
bool take_edge(int edges, bool wait);

#endif
