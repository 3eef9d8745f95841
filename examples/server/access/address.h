/* address.h: the address of a socket, of any family. */
#ifndef SERVER_ADDRESS_H
#define SERVER_ADDRESS_H

#include <netinet/in.h>
#include <stdbool.h>
#include <sys/socket.h>

/* An IPv4-mapped address, such as ::ffff:127.0.0.1, is always held as the IPv4 one that it is. */
union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
	struct sockaddr_storage storage;
};

/* Each returns false on failure. A TCP connection that was reset has no peer. */
bool address_of_socket(int fd, union address *address);
bool address_of_peer(int fd, union address *address);

/* The rest are for IPv4 and IPv6. */

bool address_is_loopback(const union address *address);
unsigned address_port(const union address *address);
/* Write the address without its port. */
void address_host(const union address *address, char text[INET6_ADDRSTRLEN]);

#endif
