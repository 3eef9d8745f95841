"""What happens around the commit: order, stopped backends, errors, and a full bus."""

import os

import pytest

from fixtures.buses import evict
from fixtures.clusters import Database, change, notify
from fixtures.peers import Peer
from fixtures.procfs import status_of
from fixtures.waiting import wait_until
from fixtures.wire import query, refused

UPDATES = int(os.environ.get("UPDATES", 8000))


@pytest.mark.parametrize("step", ["prepared", "visible", "unlocked"])
def test_nothing_is_heard_until_the_changes_are_visible_and_the_locks_free(db, listener, step):
    writer = db.halt(step, change(1, "a"))
    assert db.heard(listener) == []
    assert db.value("SELECT sum(n) FROM t") == ("0" if step == "prepared" else "1")
    locks = db.value(f"SELECT count(*) FROM pg_locks WHERE pid = {writer.pid}")
    assert (locks == "0") == (step == "unlocked")
    db.resume(writer)
    assert listener.next().payload == b"a"


@pytest.mark.parametrize("step, first, second", [
    ("visible", change(1, "first"), "TABLE t;" + notify("second")),
    ("unlocked", change(1, "first"), change(1, "second")),
    ("unlocked", "SELECT pg_advisory_xact_lock(1);" + notify("first"),
     "SELECT pg_advisory_xact_lock(1);" + notify("second")),
], ids=["read", "update", "advisory lock"])
def test_a_transaction_is_announced_after_one_that_it_saw(db, listener, step, first, second):
    earlier, later = db.halt(step, first), db.connect()
    later.send(query(second))
    db.await_wait(later, "NudgeOrder")
    db.resume(earlier)
    later.finish()
    assert db.heard(listener) == ["first", "second"]


@pytest.mark.parametrize("first", [change(1, "first"), notify("first")], ids=["xid", "no xid"])
def test_a_commit_does_not_wait_for_one_that_is_not_yet_visible(db, listener, first):
    earlier = db.halt("prepared", first)
    db.sql.run(change(2, "second"))
    db.resume(earlier)
    earlier.finish()
    assert db.heard(listener) == ["second", "first"]


def test_a_stopped_backend_holds_up_no_other_database_and_no_silent_commit(db, stack):
    waits = db.counter("order_waits")
    db.halt("unlocked", change(1, "a"))
    db.sql.run("UPDATE t SET n = 5")
    db.cluster.connect(stack).run(notify("b"))
    assert db.counter("order_waits") == waits


def test_a_stopped_backend_is_overtaken_behind_a_gap(db, listener):
    overtakes = db.counter("overtakes")
    stopped, patient = db.halt("unlocked", change(1, "first")), db.connect()
    # It stops once its wait is over, or the impatient one might overtake it too.
    db.stack.callback(db.resume, patient)
    patient.send(query("SELECT halt_at('prepared');" + notify("patient")))
    db.await_wait(patient, "NudgeOrder")
    db.connect().run("SET nudge.order_timeout = 1;" + change(1, "impatient"))
    wait_until(lambda: status_of(patient.pid, "State") == "T", "the patient one is past its wait")
    db.resume(patient)
    patient.finish()
    db.sql.run(change(1, "last"))
    assert db.heard(listener) == [None, "impatient", "patient", "last"]
    assert db.counter("overtakes") == overtakes + 1

    db.resume(stopped)
    stopped.finish()
    assert listener.until(None) == []
    stopped.run(notify("again"))
    assert db.heard(listener) == ["again"]


def test_the_wait_for_order_can_be_cancelled(db, listener):
    earlier, later = db.halt("unlocked", change(1, "first")), db.connect()
    later.send(query(change(1, "second")))
    db.await_wait(later, "NudgeOrder")
    db.sql.run(f"SELECT pg_cancel_backend({later.pid})")
    with refused("57014", "cancel"):
        later.finish()
    db.resume(earlier)
    earlier.finish()
    assert (db.heard(listener), db.value("SELECT sum(n) FROM t")) == (["first"], "1")


@pytest.mark.parametrize("how, code", [("cancel", "57014"), ("terminate", "57P01")])
def test_an_interrupt_after_the_prepare_leaves_no_trace(db, listener, how, code):
    writer = db.halt("prepared", change(1, "a"))
    db.sql.run(f"SELECT pg_{how}_backend({writer.pid})")
    db.resume(writer)
    with refused(code, "due to"):
        writer.finish()
    if how == "terminate":
        writer.read_to_end()
    (writer if how == "cancel" else db.sql).run(change(1, "b"))
    assert (db.heard(listener), db.value("SELECT sum(n) FROM t")) == (["b"], "1")


def test_a_backend_that_is_terminated_after_its_commit_still_announces_it(db, listener):
    writer = db.halt("visible", change(1, "a"))
    db.sql.run(f"SELECT pg_terminate_backend({writer.pid})")
    db.resume(writer)
    writer.read_to_end()
    assert db.heard(listener) == ["a"]


def test_a_serialization_failure_at_the_commit_is_not_heard(db, listener):
    one, two = db.connect(), db.connect()
    for row, client in enumerate([one, two], 1):
        client.run(f"BEGIN ISOLATION LEVEL SERIALIZABLE; TABLE t; {change(row, row)}")
    one.run("COMMIT")
    with refused("40001", "serialize"):
        two.run("COMMIT")
    two.run(notify("next"))
    assert db.heard(listener) == ["1", "next"]


def test_a_commit_stands_though_its_backend_has_lost_its_slot(db, listener):
    writer = db.halt("visible", change(1, "a"))
    evict(db.cluster.bus, writer.pid)
    db.resume(writer)
    writer.finish()
    while listener.next()[:2] != (db.prefix.encode(), None):
        pass
    writer.run(change(1, "b"))
    assert (db.heard(listener), db.value("SELECT sum(n) FROM t")) == (["b"], "2")


def test_a_backend_that_lost_its_slot_earlier_fails_once_before_the_commit(db, listener):
    db.sql.run(change(1, "a"))
    evict(db.cluster.bus, db.sql.pid)
    with refused("58000", "cannot publish"):
        db.sql.run(change(1, "b"))
    db.sql.run(change(1, "c"))
    assert (db.heard(listener), db.value("SELECT sum(n) FROM t")) == (["a", "c"], "2")


def test_a_barrier_waits_for_no_process_of_the_server(db, stack):
    db.sql.run(notify("idle"))
    db.halt("prepared", change(1, "stopped"))
    assert Peer(stack, db.cluster.bus).tell("barrier", 1) == []


@pytest.fixture
def slow(db, stack):
    """A member that is too far behind on the channel c."""
    peer = Peer(stack, db.cluster.bus, "slöw")
    peer.tell("subscribe", db.prefix + "c", 0)
    db.sql.run("SELECT nudge.notify('c', rpad(i::text, 7999)) FROM generate_series(1, 300) i")
    return peer


def test_a_full_bus_fails_the_commit_and_names_the_slow_member(db, slow):
    timeouts = db.counter("room_timeouts")
    with refused("54000", rf'"sl\?\?w", process {slow.pid}$'):
        db.sql.run("SET nudge.timeout = 30;" + change(1, "a"))
    assert (db.value("SELECT sum(n) FROM t"), db.counter("room_timeouts")) == ("0", timeouts + 1)


@pytest.mark.parametrize("end", ["cancel", "read", "death"])
def test_a_commit_waits_for_room_and_holds_up_no_other_channel(db, slow, end):
    writer = db.connect()
    writer.send(query("SET nudge.timeout = 0;" + change(1, "a")))
    db.await_wait(writer, "NudgeRoom")
    db.sql.run(notify("b", "other"))
    assert db.value("SELECT sum(n) FROM t") == "0"
    if end == "cancel":
        db.sql.run(f"SELECT pg_cancel_backend({writer.pid})")
        with refused("57014", "cancel"):
            writer.finish()
    else:
        slow.tell("drain") if end == "read" else slow.kill()
        writer.finish()
    assert db.value("SELECT sum(n) FROM t") == ("0" if end == "cancel" else "1")


def test_large_batches_that_lie_unread_leave_room_for_others(db, stack):
    """Together they are more than the four times nudge.max_batch that the bus reserves."""
    waits = db.counter("room_waits")
    for channel in "abcdef":
        Peer(stack, db.cluster.bus).tell("subscribe", db.prefix + channel, 0)
        db.sql.run(f"SELECT nudge.notify('{channel}', rpad(i::text, 7999)) "
                   "FROM generate_series(1, 500) i")
    assert db.counter("room_waits") == waits


def test_a_gap_that_a_slow_member_holds_up_comes_later_and_delays_no_other(db, slow, stack):
    other = Database(stack, db.cluster)
    here, there = db.listen("d"), other.listen()
    db.sql.run("""SELECT pg_terminate_backend(pid) FROM pg_stat_activity
                  WHERE backend_type = 'pg_nudge keeper'""")
    assert there.next().payload is None
    db.cluster.process.wait_for_log(f"the gap for {db.prefix} has to wait")
    assert db.heard(here, "d") == []
    slow.tell("drain")
    assert here.next().payload is None


def test_contended_updates_are_announced_in_order(db, stack):
    """Each tells the sum that it saw, so order is checked across rows as well as for each."""
    listener = db.listen("c")
    db.pgbench(stack, """
        \\set id random(1, 4)
        UPDATE t SET n = n + 1 WHERE id = :id
            RETURNING nudge.notify('c', id || ' ' || n || ' ' || (SELECT sum(n) FROM t));
        """, "-c", 16, "-t", UPDATES // 16).wait()
    counts, inversions = dict.fromkeys(range(1, 5), 0), 0
    for heard, payload in enumerate(db.heard(listener, "c")):
        row, n, seen = map(int, payload.split())
        counts[row] += 1
        inversions += n != counts[row] or seen > heard
    print(f"{sum(counts.values())} updates, {inversions} inversions,",
          db.counter("order_waits"), "waits")
    assert (sum(counts.values()), inversions) == (UPDATES // 16 * 16, 0)
