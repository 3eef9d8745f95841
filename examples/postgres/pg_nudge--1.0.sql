-- The objects of CREATE EXTENSION pg_nudge. docs/postgres.md describes them.

-- Anyone may notify, as anyone may call pg_notify().
GRANT USAGE ON SCHEMA nudge TO PUBLIC;

-- A NULL stands for empty text, so it is not STRICT. A parallel worker has no commit of its own.
CREATE FUNCTION nudge.notify(channel text, payload text) RETURNS void
	LANGUAGE c VOLATILE PARALLEL RESTRICTED AS 'MODULE_PATHNAME', 'pg_nudge_notify';

CREATE FUNCTION nudge.notify_change() RETURNS trigger
	LANGUAGE c AS 'MODULE_PATHNAME', 'pg_nudge_notify_change';

-- stats.c fills these in the same order.
CREATE FUNCTION nudge.read_stats(
	OUT transactions bigint,
	OUT notifications bigint,
	OUT order_waits bigint,
	OUT overtakes bigint,
	OUT room_waits bigint,
	OUT room_timeouts bigint,
	OUT members bigint,
	OUT queue_used bigint,
	OUT queue_capacity bigint,
	OUT backlog_used bigint,
	OUT signaled_needed bigint,
	OUT signaled_uncertain bigint,
	OUT avoided_wakeups bigint,
	OUT already_advancing bigint,
	OUT already_ahead bigint,
	OUT necessary_wakeups bigint,
	OUT unnecessary_wakeups bigint,
	OUT wake_calls bigint)
	LANGUAGE c VOLATILE PARALLEL RESTRICTED AS 'MODULE_PATHNAME', 'pg_nudge_read_stats';

CREATE VIEW nudge.stats AS SELECT * FROM nudge.read_stats();

-- The counters tell of every database's traffic.
REVOKE ALL ON FUNCTION nudge.read_stats() FROM PUBLIC;
GRANT EXECUTE ON FUNCTION nudge.read_stats() TO pg_read_all_stats;
GRANT SELECT ON nudge.stats TO pg_read_all_stats;
