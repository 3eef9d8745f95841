/* address.c: hides the differences between IPv4 and IPv6. */
#include "access/address.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <stdio.h>
#include <string.h>

static bool is_v4(const union address *address)
{
	return address->any.sa_family == AF_INET;
}

static void unmap(union address *address)
{
	if (address->any.sa_family != AF_INET6 || !IN6_IS_ADDR_V4MAPPED(&address->v6.sin6_addr))
		return;

	struct sockaddr_in v4 = {.sin_family = AF_INET, .sin_port = address->v6.sin6_port};

	memcpy(&v4.sin_addr, address->v6.sin6_addr.s6_addr + 12, sizeof v4.sin_addr);
	address->v4 = v4;
}

bool address_of_socket(int fd, union address *address)
{
	*address = (union address){.storage = {0}};
	if (getsockname(fd, &address->any, &(socklen_t){sizeof *address}) < 0)
		return false;
	unmap(address);
	return true;
}

bool address_of_peer(int fd, union address *address)
{
	*address = (union address){.storage = {0}};
	if (getpeername(fd, &address->any, &(socklen_t){sizeof *address}) < 0)
		return false;
	unmap(address);
	return true;
}

bool address_parse(const char *text, unsigned port, union address *address)
{
	struct addrinfo hints = {.ai_family = AF_INET6, .ai_flags = AI_NUMERICHOST}, *found;
	size_t size = strlen(text);
	bool brackets = size > 2 && text[0] == '[' && text[size - 1] == ']';
	char host[128];

	/* getaddrinfo() would also take "0" for every address, and read "010.0.0.1" as octal. */
	*address = (union address){.v4 = {.sin_family = AF_INET, .sin_port = htons(port)}};
	if (inet_pton(AF_INET, text, &address->v4.sin_addr) == 1)
		return true;
	if (size >= sizeof host || !strchr(text, ':'))
		return false;
	snprintf(host, sizeof host, "%.*s", (int)size - 2 * brackets, text + brackets);
	/* inet_pton() knows no zones. */
	if (getaddrinfo(host, NULL, &hints, &found) != 0)
		return false;
	memcpy(&address->v6, found->ai_addr, sizeof address->v6);
	freeaddrinfo(found);
	address->v6.sin6_port = htons(port);
	unmap(address);
	return true;
}

socklen_t address_size(const union address *address)
{
	return is_v4(address) ? sizeof address->v4 : sizeof address->v6;
}

bool address_is_loopback(const union address *address)
{
	return is_v4(address) ? ntohl(address->v4.sin_addr.s_addr) >> 24 == 127
	                      : IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr);
}

unsigned address_port(const union address *address)
{
	return ntohs(is_v4(address) ? address->v4.sin_port : address->v6.sin6_port);
}

void address_host(const union address *address, char text[INET6_ADDRSTRLEN])
{
	if (is_v4(address))
		inet_ntop(AF_INET, &address->v4.sin_addr, text, INET6_ADDRSTRLEN);
	else
		inet_ntop(AF_INET6, &address->v6.sin6_addr, text, INET6_ADDRSTRLEN);
}

void address_name(const union address *address, char text[ADDRESS_NAME_SIZE])
{
	char host[INET6_ADDRSTRLEN];

	address_host(address, host);
	snprintf(text, ADDRESS_NAME_SIZE, is_v4(address) ? "%s:%u" : "[%s]:%u", host,
	         address_port(address));
}
