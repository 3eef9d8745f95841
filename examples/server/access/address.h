/* address.h: the address of a socket, of any family. */
#ifndef SERVER_ADDRESS_H
#define SERVER_ADDRESS_H

#include <netinet/in.h>
#include <stdbool.h>
#include <sys/socket.h>
#include <sys/un.h>

/* An IPv4-mapped address, such as ::ffff:127.0.0.1, is always held as the IPv4 one that it is. */
union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
	struct sockaddr_un local;
	struct sockaddr_storage storage;
};

/* Each returns false on failure. A TCP connection that was reset has no peer. */
bool address_of_socket(int fd, union address *address);
bool address_of_peer(int fd, union address *address);

/* An IP address in numbers, such as 10.0.0.1, ::1, [::1] or fe80::1%eth0. */
bool address_parse(const char *text, unsigned port, union address *address);

/* The rest are for IPv4 and IPv6. */

bool address_is_loopback(const union address *address);
socklen_t address_size(const union address *address);
unsigned address_port(const union address *address);
/* Write the address without its port. */
void address_host(const union address *address, char text[INET6_ADDRSTRLEN]);

enum {
	ADDRESS_NAME_SIZE = INET6_ADDRSTRLEN + sizeof "[]:65535"
};

/* Write it as 127.0.0.1:5432 or [::1]:5432. */
void address_name(const union address *address, char text[ADDRESS_NAME_SIZE]);

#endif
