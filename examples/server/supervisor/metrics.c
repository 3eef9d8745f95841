/* metrics.c: adds up what is in the roster. It asks no worker, so a stopped one delays nothing. */
#include "supervisor/metrics.h"

#include "common/bus_figures.h"
#include "common/prometheus.h"
#include "process/logger.h"

static void put(struct buffer *out, const char *name, uint64_t value, const char *help)
{
	prometheus_describe(out, name, help);
	prometheus_sample(out, name, NULL, NULL, value);
}

static void put_workers(struct buffer *out, const struct roster *roster)
{
	uint64_t living = 0, stalled = 0, notified = 0, delivered = 0;

	for (unsigned i = 0; i < roster->worker_count; i++) {
		const struct worker_record *worker = &roster->workers[i];

		living += worker->member != 0;
		stalled += worker->member && worker->stalled;
		notified += worker->notified;
		delivered += worker->delivered;
	}
	put(out, "nudge_server_workers", living, "Workers that are on the bus.");
	put(out, "nudge_server_stalled_workers", stalled, "Workers that keep new clients waiting.");
	put(out, "nudge_server_notifications_total", notified,
	    "Notifications that clients committed.");
	put(out, "nudge_server_deliveries_total", delivered,
	    "Notifications queued, once for each listener.");
}

static void put_clients(struct buffer *out, const struct roster *roster)
{
	uint64_t clients = 0, committing = 0, owed = 0, most_owed = 0;

	for (unsigned i = 0; i < roster->client_count; i++) {
		if (!roster->clients[i].pid)
			continue;

		size_t bytes = activity_owed(&roster->activities[i]);

		clients++;
		committing += roster->activities[i].state == COMMITTING;
		owed += bytes;
		most_owed = bytes > most_owed ? bytes : most_owed;
	}
	put(out, "nudge_server_clients", clients, "Clients that have logged in.");
	put(out, "nudge_server_max_clients", roster->client_count,
	    "The value of --max-connections.");
	put(out, "nudge_server_waiting_commits", committing,
	    "Commits that wait for room on the bus.");
	put(out, "nudge_server_owed_bytes", owed, "What all clients are owed.");
	put(out, "nudge_server_most_owed_bytes", most_owed, "What the slowest client is owed.");
}

static void put_events(struct buffer *out, const struct roster *roster)
{
	static const struct {
		const char *name, *help;
	} events[EVENTS] = {
		[CLIENT_ADMITTED] = {"nudge_server_logins_total", "Clients that were let in."},
		[CLIENT_REFUSED] = {"nudge_server_refusals_total", "Clients that were not."},
		[LOST_BY_BACKLOG] = {"nudge_server_backlog_disconnects_total",
	                             "Listeners that passed --max-backlog."},
		[LOST_BY_GAP] = {"nudge_server_gap_disconnects_total",
	                         "Listeners that met a gap on a channel."},
		[COMMIT_TIMED_OUT] = {"nudge_server_commit_timeouts_total",
	                              "Commits that passed --notify-timeout."},
		[WORKER_FAILED] = {"nudge_server_worker_failures_total",
	                           "Workers that failed or were killed."},
		[BUS_REPLACED] = {"nudge_server_bus_moves_total",
	                          "Moves to a bus that replaced the last."},
	};

	for (int i = 0; i < EVENTS; i++)
		put(out, events[i].name, roster->events[i], events[i].help);
	put(out, "nudge_server_lost_log_lines_total", logger_lost_lines(),
	    "Lines that standard error could not take.");
}

void metrics_write(struct buffer *out, const struct server *server)
{
	struct bus_figure figures[BUS_FIGURES];

	put_workers(out, server->roster);
	put_clients(out, server->roster);
	put_events(out, server->roster);
	if (bus_figures_read(server->bus, figures) == 0)
		bus_figures_export(out, figures, NULL);
}
