"""One LISTEN connection to a real PostgreSQL feeds a bus."""

import os
import re

import pytest

from fixtures.bridges import Bridge, refusal
from fixtures.build import installed
from fixtures.compare import difference
from fixtures.network import HOST
from fixtures.waiting import wait_until

BRIDGES = "FROM pg_stat_activity WHERE application_name = 'nudge-bridge'"


@pytest.fixture
def start_bridge(postgres, bus):
    """start_bridge(CHANNEL..., OPTION...) links `bus` to the database."""
    def start(*words, conninfo=None, **options):
        return Bridge(bus, "--postgres", conninfo or postgres.conninfo(), "--channel", *words,
                      **options)
    return start


def literal(text):
    return "'" + text.replace("'", "''") + "'"


def notify(postgres, channel, payload):
    postgres.sql(f"SELECT pg_notify({literal(channel)}, {literal(payload)})")


def test_a_trigger_reaches_100_processes_over_one_connection(postgres, bus, start_bridge):
    listeners = [bus.listen("orders") for _ in range(100)]
    start_bridge("orders", conninfo=postgres.conninfo("app") + " password=" + postgres.PASSWORD)
    pid = int(postgres.sql("""
        CREATE TABLE orders (id int);
        CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql AS
            $$ BEGIN PERFORM pg_notify('orders', NEW.id::text); RETURN NULL; END $$;
        CREATE TRIGGER tell AFTER INSERT ON orders FOR EACH ROW EXECUTE FUNCTION tell();
        BEGIN; INSERT INTO orders VALUES (0); ROLLBACK;
        INSERT INTO orders VALUES (1), (2), (3);
        SELECT pg_backend_pid()"""))
    assert len({listener.pid for listener in listeners}) == 100
    for listener in listeners:
        assert [listener.next()[1:3] for _ in range(4)] == [
            (None, 0), (b"1", pid), (b"2", pid), (b"3", pid)]
    assert postgres.sql(f"SELECT count(*) {BRIDGES} AND usename = 'app'") == "1"
    bus.peer("barrier", 1)


def test_the_server_is_killed_and_restarted_mid_stream(postgres, bus, start_bridge, start):
    listener = bus.listen("a")
    bridge = start_bridge("a")
    listener.until(None)
    # pg_sleep() sets the stream's rate, and is where its backend notices the server's death.
    stream = start(installed("psql"), "-Xq", postgres.conninfo(), "-c", """
        DO $$ BEGIN FOR n IN 1..100000 LOOP
            PERFORM pg_notify('a', n::text); COMMIT; PERFORM pg_sleep(0.001);
        END LOOP; END $$""")
    assert listener.next().payload == b"1"
    with postgres.outage():
        assert stream.wait() != 0
        bridge.wait_for_log("still trying")
        bus.publish("a", b"down")
    # The gap comes after the outage. The stream's last messages need not precede the marker.
    before = [event.payload for event in listener.until(None)]
    before.remove(b"down")
    assert before == [b"%d" % (n + 2) for n in range(len(before))]
    notify(postgres, "a", "new")
    assert listener.next().payload == b"new"


def test_a_silently_dead_link_is_noticed(postgres, bus, start_bridge, cable_to):
    """Time is the subject here: the bridge's --timeout passes. On a busy machine it may pass again,
    so the last step does not count on one message to cross."""
    cable, listener = cable_to(postgres.port), bus.listen("a")
    bridge = start_bridge("a", "--timeout", "4", conninfo=postgres.conninfo(port=cable.port))
    listener.until(None)
    cable.cut = True
    notify(postgres, "a", "missed")
    bridge.wait_for_log("the server is silent")
    cable.cut = False
    assert listener.next().payload is None
    wait_until(lambda: notify(postgres, "a", "new") or "new" in listener.output, "it is heard")


def test_an_idle_link_is_probed_and_kept(postgres, bus, start_bridge):
    listener = bus.listen("a")
    start_bridge("a", "--timeout", "6")
    wait_until(lambda: postgres.sql(f"SELECT pid {BRIDGES} AND query = ''"),
               "the bridge has sent an empty query")
    notify(postgres, "a", "later")
    assert [listener.next().payload for _ in range(2)] == [None, b"later"]


def test_names_are_taken_exactly_and_never_as_sql(postgres, bus, start_bridge):
    names = ["Mixed", 'x"; NOTIFY a; --', "a b", "é'\\", "dot.", "n" * 63]
    listener = bus.listen(*names, "mixed", "a")
    start_bridge(*names, "Mixed")
    assert sorted(listener.next()[:2] for _ in names) == sorted(
        (name.encode(), None) for name in names)
    for name in ["mixed", "dot.x", *names]:
        notify(postgres, name, name + "\n" + "é" * 3900)
    assert not difference([listener.next()[:2] for _ in names],
                          [(name.encode(), (name + "\n" + "é" * 3900).encode()) for name in names])


def test_a_name_that_postgresql_cannot_hold_is_explained(postgres, bus, start_bridge):
    assert "channel 2 has 64 bytes" in refusal(bus, "--postgres", postgres.conninfo(),
                                               "--channel", "a", "n" * 64)
    start_bridge(b"\xff", live=False).wait_for_log("a --channel is not text")


def test_a_burst_on_many_channels_arrives_in_order(postgres, bus, start_bridge):
    listener = bus.listen("db%2F%25/")
    start_bridge(*range(2000), "--server-database", "db/%")
    postgres.sql("SELECT count(pg_notify((n % 2000)::text, n::text)) "
                 "FROM generate_series(0, 19999) n")
    events = [listener.next()[:2] for _ in range(22000)]
    assert {payload for _, payload in events[:2000]} == {None}
    assert not difference(events[2000:],
                          [(b"db%%2F%%25/%d" % (n % 2000), b"%d" % n) for n in range(20000)])


def test_a_stalled_subscriber_does_not_fill_the_databases_queue(postgres, bus, start_bridge):
    listener = bus.listen("a")
    bridge = start_bridge("a", "--buffer", "1")
    listener.until(None)
    listener.pause()
    postgres.sql("SELECT count(pg_notify('a', rpad(n::text, 7000))) "
                 "FROM generate_series(1, 2000) n; NOTIFY a, 'end'")
    bridge.wait_for_log("dropping messages")
    listener.resume()
    assert None in [event.payload for event in listener.until(b"end")]


def test_a_second_bridge_is_refused_only_if_it_would_repeat_the_first(postgres, bus, start_bridge):
    first = start_bridge("a")
    uri = f"postgresql://admin@{HOST}:{postgres.port}/postgres"
    assert f"pid {first.pid} already links" in refusal(bus, "--postgres", uri,
                                                       "--channel", "a", "b", status=1)
    start_bridge("a", "--server-database", "postgres")
    start_bridge("a", conninfo=postgres.conninfo() + " dbname=template1")


@pytest.mark.parametrize("cause, conninfo, variables", [
    ("is live", "postgres://app:hunter2@{server}/postgres", {}),
    ("is live", "{app}", {"PGPASSWORD": "hunter2"}),
    ("password authentication failed", "{app} password=hunter3", {}),
    ("does not support SSL", "{app} password=hunter2 sslmode=require", {})],
    ids=["URI", "environment", "wrong password", "no TLS"])
def test_no_secret_reaches_the_log(postgres, start_bridge, cause, conninfo, variables):
    conninfo = conninfo.format(server=f"{HOST}:{postgres.port}", app=postgres.conninfo("app"))
    bridge = start_bridge("a", conninfo=conninfo, live=False, env=os.environ | variables)
    bridge.wait_for_log(cause)
    bridge.kill()
    assert "hunter" not in bridge.log
    assert re.search("^(nudge-bridge: .*\n)+$", bridge.log)
