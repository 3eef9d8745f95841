/*
 * scrapers.c: as much of HTTP as a scrape needs. A connection has one request, of which only the
 * first line matters, and the answer is small enough for one write that does not wait.
 */
#include "supervisor/scrapers.h"

#include <errno.h>
#include <stdio.h>

#include "common/fds.h"
#include "common/log.h"
#include "supervisor/listening.h"
#include "supervisor/metrics.h"

enum {
	MAX_REQUEST = 8 * KIB
};

void scrapers_init(struct scrapers *scrapers)
{
	*scrapers = (struct scrapers){.listening = -1};
	for (int i = 0; i < MAX_SCRAPERS; i++)
		scrapers->slots[i].fd = -1;
}

bool scrapers_open(struct scrapers *scrapers, const struct config *config)
{
	union address address;
	char name[ADDRESS_NAME_SIZE];

	if (!config->metrics)
		return true;
	address_parse("127.0.0.1", config->metrics_port, &address);
	if ((scrapers->listening = listen_on_tcp(&address)) < 0)
		return false;
	address_of_socket(scrapers->listening, &address);
	address_name(&address, name);
	log_line("metrics are at http://%s/metrics", name);
	return true;
}

static void forget(struct scraper *scraper)
{
	close_fd(&scraper->fd);
	buffer_free(&scraper->request);
}

bool scrapers_watch(struct scrapers *scrapers, struct nudge_waitset *set)
{
	if (scrapers->listening < 0)
		return true;
	/* After a move to another bus, any that are left were in the old one's wait set. */
	for (int i = 0; i < MAX_SCRAPERS; i++)
		forget(&scrapers->slots[i]);
	scrapers->set = set;

	int result = nudge_waitset_add(set, scrapers->listening, NUDGE_READABLE, scrapers);

	if (result < 0)
		log_line("cannot wait for scrapes: %s", nudge_strerror(result));
	return result == 0;
}

static void hang_up(struct scrapers *scrapers, struct scraper *scraper)
{
	if (scraper->fd >= 0)
		nudge_waitset_remove(scrapers->set, scraper->fd);
	forget(scraper);
}

void scrapers_resume(struct scrapers *scrapers)
{
	if (scrapers->paused)
		nudge_waitset_change(scrapers->set, scrapers->listening, NUDGE_READABLE, scrapers);
	scrapers->paused = false;
}

static void accept_one(struct scrapers *scrapers)
{
	struct scraper *scraper = &scrapers->slots[scrapers->next++ % MAX_SCRAPERS];

	hang_up(scrapers, scraper);
	scraper->fd = make_nonblocking(accept(scrapers->listening, NULL, NULL));
	if (scraper->fd < 0) {
		nudge_waitset_change(scrapers->set, scrapers->listening, 0, scrapers);
		scrapers->paused = true;
	} else if (nudge_waitset_add(scrapers->set, scraper->fd, NUDGE_READABLE, scraper) < 0) {
		forget(scraper);
	}
}

static bool starts_with(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

static void answer(int fd, const char *request, const struct server *server)
{
	static const char advice[] = "This port answers only GET /metrics.\n";
	bool found = starts_with(request, "GET /metrics ") || starts_with(request, "GET /metrics?");
	const char *status = found                          ? "200 OK"
	                     : starts_with(request, "GET ") ? "404 Not Found"
	                                                    : "400 Bad Request";
	struct buffer body = {0}, out = {0};
	char head[256];

	if (found)
		metrics_write(&body, server);
	else
		buffer_append(&body, advice, strlen(advice));
	snprintf(head, sizeof head,
	         "HTTP/1.1 %s\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n"
	         "Content-Length: %zu\r\nConnection: close\r\n\r\n",
	         status, body.size);
	buffer_append(&out, head, strlen(head));
	buffer_append(&out, body.data, body.size);
	send(fd, out.data, out.size, 0);
	buffer_free(&body);
	buffer_free(&out);
}

/* Returns whether there is more to wait for. */
static bool read_request(struct scraper *scraper, const struct server *server)
{
	struct buffer *request = &scraper->request;
	size_t room = MAX_REQUEST - request->size;
	ssize_t size = recv(scraper->fd, buffer_reserve(request, room + 1), room, 0);

	if (size <= 0)
		return size < 0 && (errno == EAGAIN || errno == EINTR);
	request->size += size;
	request->data[request->size] = '\0';

	bool whole = strstr(request->data, "\n\r\n") || strstr(request->data, "\n\n");

	if (!whole && request->size < MAX_REQUEST && strlen(request->data) == request->size)
		return true;
	answer(scraper->fd, whole ? request->data : "", server);
	return false;
}

void scrapers_event(struct scrapers *scrapers, const struct nudge_event *event,
                    const struct server *server)
{
	if (event->data == scrapers)
		accept_one(scrapers);
	else if (!read_request(event->data, server))
		hang_up(scrapers, event->data);
}

void scrapers_close(struct scrapers *scrapers)
{
	close_fd(&scrapers->listening);
	for (int i = 0; i < MAX_SCRAPERS; i++)
		forget(&scrapers->slots[i]);
}
