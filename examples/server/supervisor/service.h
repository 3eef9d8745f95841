/* service.h: talking to the service manager. Without one, these calls do nothing. */
#ifndef SERVER_SERVICE_H
#define SERVER_SERVICE_H

/*
 * Returns how many listening sockets it has passed, as the fds from *@first on, or -1 having logged
 * why they are of no use.
 */
int service_sockets(int *first);

/* After the start, and again after each reload. */
void service_ready(void);
void service_reloading(void);
void service_stopping(void);

#endif
