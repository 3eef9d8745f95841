"""Starts, crashes, standbys, and a bus that is missing, replaced or too small."""

import contextlib
import grp
import os
import resource
import shutil
import signal

import pytest

from fixtures.buses import ctl
from fixtures.clusters import ON_THE_BUS, Database, change, hand_over, notify, owner, program
from fixtures.processes import run
from fixtures.procfs import files_of, status_of
from fixtures.waiting import wait_until
from fixtures.wire import refused

KILLS = int(os.environ.get("KILLS", 5))


def reconnect(db):
    """Returns once the gaps of the start are out, because a first notification waits for them."""
    db.sql = db.connect()
    db.sql.run(notify("up"))


@contextlib.contextmanager
def keeper_stopped(db):
    """So that it does not come upon a bus that is half removed."""
    keeper = int(db.value("SELECT pid FROM pg_stat_activity WHERE backend_type ~ 'nudge'"))
    db.cluster.signal(keeper, signal.SIGSTOP)
    try:
        wait_until(lambda: status_of(keeper, "State") == "T", "the keeper has stopped")
        yield
    finally:
        db.cluster.signal(keeper, signal.SIGCONT)


@pytest.mark.parametrize("step", ["prepared", "visible", "unlocked"])
def test_a_backend_that_is_killed_in_its_commit_leaves_gaps(db, listener, step):
    db.cluster.crash(db.halt(step, change(1, "a")).pid)
    reconnect(db)
    assert [(event.channel.decode(), event.payload) for event in listener.until(b"up")] == [
        (db.prefix + "c", None), (db.prefix, None)]
    assert db.value("SELECT sum(n) FROM t") == ("0" if step == "prepared" else "1")


def test_a_restart_gives_each_database_a_gap_before_anything_else(stack, cluster):
    databases = [Database(stack, cluster, name) for name in ("one", "two/%")]
    listeners = [db.listen("c") for db in databases]
    cluster.stop()
    cluster.start()
    for db, listener in zip(databases, listeners):
        reconnect(db)
        assert db.heard(listener, "c") == [None, "up"]


def test_a_keeper_that_is_ended_comes_back_with_a_gap(db, listener):
    db.sql.run("""SELECT pg_terminate_backend(pid) FROM pg_stat_activity
                  WHERE backend_type = 'pg_nudge keeper'""")
    assert listener.next().payload is None


def test_through_kills_a_committed_row_is_heard_or_in_a_gap_and_no_other_is(db, listener):
    db.sql.run("""CREATE TABLE log (id bigserial); CREATE TRIGGER tell AFTER INSERT ON log
                  FOR EACH ROW EXECUTE FUNCTION nudge.notify_change(c, id)""")
    script = """\\set fate random(1, 4)
        BEGIN;
        INSERT INTO log VALUES (:round::bigint * 1000000000 + nextval('log_id_seq'));
        \\if :fate = 1
        ROLLBACK;
        \\else
        COMMIT;
        \\endif
        """
    rows = unheard = 0
    for kill in range(KILLS):
        with contextlib.ExitStack() as stack:
            load = db.pgbench(stack, script, "-c", 4, "-T", 60, "-D", f"round={kill}")
            events = [listener.next() for _ in range(20 + kill % 50)]
            db.cluster.crash(events[-1].tag)
            load.wait()
        db.sql.close()
        reconnect(db)
        events += listener.until(b"up")
        heard = [int(event.payload) for event in events if event.payload]
        gaps = [event.channel.decode() for event in events if event.payload is None]
        committed = {int(id) for id, in db.sql.run("DELETE FROM log RETURNING id")}

        assert len(set(heard)) == len(heard) and set(heard) <= committed
        # The gap of the restart would excuse anything, so each loss must have its own as well.
        assert gaps[-1] == db.prefix
        assert len(committed) - len(heard) <= gaps.count(db.prefix + "c")
        rows, unheard = rows + len(committed), unheard + len(committed) - len(heard)
    print(f"{KILLS} kills, {rows} rows committed, {unheard} of them covered by a gap")


def test_the_server_moves_to_a_new_bus_and_owes_it_what_went_to_the_old(db):
    db.sql.run(f"BEGIN; {change(1, 'to the old bus')}")
    joins = len(db.cluster.process.logged(ON_THE_BUS))
    with keeper_stopped(db):
        ctl("remove", db.cluster.bus, "--force")
    db.cluster.process.wait_for_log(ON_THE_BUS, joins + 1)
    keeper = "SELECT wait_event_type FROM pg_stat_activity WHERE backend_type = 'pg_nudge keeper'"
    watcher = db.connect()
    wait_until(lambda: watcher.run(keeper) == [["Extension"]], "the keeper has ended its round")

    listener = db.listen()
    db.sql.run("COMMIT")
    assert listener.next().payload is None
    db.sql.run(notify("to the new bus"))
    assert db.heard(listener) == ["to the new bus"]


def test_a_bus_that_was_swapped_for_another_gets_a_gap(db, create_bus):
    other = create_bus("--mode", "666")
    listener = other.listen(db.prefix)
    db.sql.run(notify("to the old bus"))
    hand_over(other.path)
    listener.pause()  # nudgectl ends if it finds its path empty
    with keeper_stopped(db):
        shutil.rmtree(db.cluster.bus)
        other.path.rename(db.cluster.bus)
    other.path.symlink_to(db.cluster.bus)
    listener.resume()
    assert listener.next().payload is None
    db.sql.run(notify("to the new bus"))
    assert listener.next().payload == b"to the new bus"


def test_no_session_stays_on_the_old_bus_when_the_new_one_cannot_be_joined(stack, new_cluster):
    db = Database(stack, new_cluster().start())
    db.sql.run(change(1, "to the old bus"))
    with keeper_stopped(db):
        ctl("remove", db.cluster.bus, "--force")
        ctl("create", db.cluster.bus, "--members", 1)
        hand_over(db.cluster.bus)
        listener = db.listen()
    db.cluster.process.wait_for_log("WARNING: +cannot join the bus")
    with refused("53400", "cannot join the bus"):
        db.sql.run(change(1, "to nobody"))
    assert (db.value("SELECT sum(n) FROM t"), listener.out) == ("1", [])

    with keeper_stopped(db):
        ctl("remove", db.cluster.bus, "--force")
    db.cluster.process.wait_for_log(ON_THE_BUS, 2)
    listener = db.listen()
    db.sql.run(notify("to the new bus"))
    listener.until(b"to the new bus")


def test_a_standby_refuses_and_gives_a_gap_when_it_is_promoted(stack, new_cluster):
    db = Database(stack, new_cluster().start())
    listener = db.listen()
    db.cluster.stop()
    (db.cluster.data / "standby.signal").touch()
    db.cluster.start()
    db.sql = db.connect()
    for function in "pg_notify", "nudge.notify":
        with refused("25006", "during recovery"):
            db.sql.run(f"SELECT {function}('c', '')")
    assert db.heard(listener) == []
    db.sql.run("SELECT pg_promote()")
    db.sql.run(notify("promoted"))
    assert db.heard(listener) == [None, "promoted"]


def test_single_user_mode_commits_without_a_bus(stack, new_cluster):
    db = Database(stack, new_cluster().start())
    db.cluster.stop()
    options = [f"--{name}={value}" for name, value in db.cluster.settings.items()]
    done = run(program("postgres"), "--single", "-D", db.cluster.data, *options, db.name,
               stdin=f"{change(1, 'a')}\nSELECT sum(n) FROM t\n".encode(), **owner())
    assert 'sum = "1"' in done.output


def test_the_bus_is_sized_from_the_settings_and_given_to_the_group(stack, new_cluster):
    group = grp.getgrgid(owner().get("group", os.getegid()))
    db = Database(stack, new_cluster({
        "max_connections": 300, "nudge.listeners": 1000, "nudge.max_batch": "1MB",
        "nudge.group": group.gr_name}).start())
    limits = ctl("stats", db.cluster.bus).output
    words = dict(line.split() for line in limits.splitlines())
    assert 1300 < int(words["max_members"]) < 1350 and words["max_batch"] == "1048576"
    segment = (db.cluster.bus / "segment").stat()
    assert (segment.st_gid, segment.st_mode & 0o777) == (group.gr_gid, 0o660)


def test_a_bus_with_too_few_slots_is_named_as_the_cause(stack, new_cluster):
    cluster = new_cluster()
    ctl("create", cluster.bus, "--members", 2, "--max-payload", 100)
    hand_over(cluster.bus)
    db = Database(stack, cluster.start())
    cluster.process.wait_for_log("has 2 slots")
    wait_until(lambda: db.counter("members") == 1, "the first notifier has left")
    with refused("22023", "the limit is 100 bytes"):
        db.sql.run(notify("x" * 101))
    with refused("53400", "cannot join the bus"):
        db.connect().run(notify("a"))


def test_the_fds_of_the_bus_come_out_of_a_backends_budget(stack, new_cluster):
    cluster = new_cluster()
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (128, before[1]))
    try:
        cluster.start()
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, before)
    db = Database(stack, cluster)
    listener = db.listen()
    db.sql.run("".join(f"CREATE TABLE t{i} AS SELECT 1;" for i in range(150)))
    db.sql.run("".join(f"TABLE t{i};" for i in range(150)))
    budget = len(files_of(db.sql.pid))
    db.sql.run(notify("a"))
    assert db.heard(listener) == ["a"]
    assert 100 < len(files_of(db.sql.pid)) <= budget


@pytest.mark.parametrize("settings, code, cause", [
    ({"nudge.bus": "/dev/null/bus"}, "58000", "cannot join the bus /dev/null/bus"),
    ({"max_worker_processes": 0, "nudge.timeout": 20}, "55000", "keeper.* has not started"),
    ({"shared_preload_libraries": ""}, "55000", "not loaded when the server started"),
])
def test_a_server_that_cannot_notify_runs_and_says_why(stack, new_cluster, settings, code, cause):
    client = new_cluster(settings).start().connect(stack)
    with refused(code, cause):
        client.run("CREATE EXTENSION pg_nudge;" + notify("a"))


@pytest.mark.parametrize("name, value", [("nudge.bus", ""), ("nudge.group", "no such group")])
def test_a_setting_that_can_never_work_stops_the_start(new_cluster, name, value):
    server = new_cluster({name: value}).launch()
    assert server.wait() == 1 and server.logged(f"FATAL: +{name}")
