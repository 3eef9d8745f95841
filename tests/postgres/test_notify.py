"""nudge.notify() keeps the rules of pg_notify()."""

import pytest

from fixtures.clusters import Database, notify
from fixtures.procfs import files_of
from fixtures.waiting import wait_until
from fixtures.wire import Refused, refused

# Each is a list of statements, in which N(...) notifies. Errors in them are part of the case.
CASES = {
    "commit": ["BEGIN", "SELECT N('c', 'a')", "SELECT N('c', 'b')", "COMMIT"],
    "rollback": ["BEGIN", "SELECT N('c', 'a')", "ROLLBACK", "SELECT N('c', 'b')"],
    "error": ["SELECT N('c', 'a'); SELECT 1 / 0", "SELECT N('c', 'b')"],
    "repeats": ["SELECT N('c', 'a'), N('c', 'b'), N('c', 'a'), N('d', 'a')", "SELECT N('c', 'a')"],
    "nulls": ["SELECT N('c', NULL), N('c', '')", "SELECT N(NULL, 'a')", "SELECT N('', 'a')"],
    "limits": ["SELECT N(repeat('x', 63), repeat('y', 7999))", "SELECT N(repeat('x', 64), '')",
               "SELECT N('c', repeat('y', 8000))"],
    "read only": ["BEGIN READ ONLY; SELECT N('c', 'a'); COMMIT"],
    "chain": ["BEGIN; SELECT N('c', 'a'); COMMIT AND CHAIN; SELECT N('c', 'b'); ROLLBACK"],
    "savepoints": [
        "BEGIN; SAVEPOINT a; SELECT N('c', '1'); ROLLBACK TO a; SELECT N('c', '2')",
        "SAVEPOINT b; SAVEPOINT c; SELECT N('c', '3'); RELEASE c; SELECT N('c', '4')",
        "SAVEPOINT d; SELECT N('c', '2'), N('c', '5'); ROLLBACK TO b",
        "SELECT N('c', '3'); SAVEPOINT e; SELECT N('c', '6'); RELEASE e",
        "SAVEPOINT f; SELECT N('c', '6'); RELEASE f; SAVEPOINT g; SELECT N('c', '7'); SELECT 1 / 0",
        "ROLLBACK TO g; SAVEPOINT h; ROLLBACK TO h; SELECT N('c', '1'); COMMIT"],
    "exceptions": ["""DO $$ BEGIN FOR i IN 1..300 LOOP BEGIN
        PERFORM N('c', (i / 2)::text); PERFORM 1 / (i % 3);
        EXCEPTION WHEN division_by_zero THEN NULL; END; END LOOP; END $$"""],
    "procedure": ["""CREATE OR REPLACE PROCEDURE p() LANGUAGE plpgsql AS $$ DECLARE i int; BEGIN
        FOR i IN SELECT id FROM t ORDER BY id LOOP PERFORM N('c', i::text);
        IF i = 2 THEN ROLLBACK; ELSE COMMIT; END IF; END LOOP;
        PERFORM N('c', 'lost'); RAISE 'no'; END $$""", "CALL p()"],
    "deferred trigger": ["""CREATE OR REPLACE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN PERFORM N('c', (6 / NEW.x)::text); RETURN NULL; END $$;
        DROP TABLE IF EXISTS u; CREATE TABLE u (x int); CREATE CONSTRAINT TRIGGER late AFTER INSERT
        ON u INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION f()""", "INSERT INTO u VALUES (1)",
                         "INSERT INTO u VALUES (2); SELECT N('c', 'first')",
                         "INSERT INTO u VALUES (3), (0)"],
    "held cursor": ["BEGIN; DECLARE k CURSOR WITH HOLD FOR SELECT N('c', id::text) FROM t; COMMIT",
                    "CLOSE k"],
    "prepare": ["BEGIN; SELECT N('c', 'a'); PREPARE TRANSACTION 'x'",
                "BEGIN; SAVEPOINT s; SELECT N('c', 'b'); ROLLBACK TO s; PREPARE TRANSACTION 'x'",
                "COMMIT PREPARED 'x'", "SELECT N('c', 'c')"],
    "parallel worker": [
        """SELECT set_config(name, 'on', false) FROM pg_settings
           WHERE name IN ('force_parallel_mode', 'debug_parallel_query')""",
        """CREATE OR REPLACE FUNCTION lie() RETURNS int PARALLEL SAFE LANGUAGE plpgsql
           AS $$ BEGIN PERFORM N('c', 'a'); RETURN 1; END $$""",
        "SELECT lie()", "SELECT N('c', id::text) FROM t"],
}


def play(client, statements, function):
    """Returns which statements failed."""
    failed = []
    for number, statement in enumerate(statements):
        try:
            client.run(statement.replace("N(", function + "("))
        except Refused as error:
            # PostgreSQL has no code of its own for a notification from a parallel worker.
            failed.append((number, error.code.replace("XX000", "25000")))
    return failed


@pytest.mark.parametrize("case", CASES)
def test_it_does_what_pg_notify_does(db, listener, case):
    built_in = db.connect()
    built_in.run(f"LISTEN c; LISTEN d; LISTEN {'x' * 63}")
    errors = play(built_in, CASES[case], "pg_notify")
    expected = [(db.prefix + channel, payload) for channel, payload, _ in built_in.notes]
    assert expected

    assert play(db.sql, CASES[case], "nudge.notify") == errors
    db.sql.run(notify("end"))
    assert [(e.channel.decode(), e.payload.decode()) for e in listener.until(b"end")] == expected
    built_in.run("SELECT")
    assert len(built_in.notes) == len(expected), "the built-in LISTEN heard nudge.notify()"


def test_a_transaction_is_one_batch_that_comes_at_its_commit(db, listener):
    db.sql.run(f"BEGIN; {notify('a')} {notify('b', 'd')}")
    assert db.heard(listener) == []
    db.sql.run("COMMIT")
    first, second = listener.next(), listener.next()
    assert (first.position, first.last, second.last) == (second.position, False, True)
    assert first.tag == db.sql.pid


def test_a_client_of_nudge_server_hears_it(db, start_server):
    client = start_server("--bus", db.cluster.bus, "--existing").connect("LISTEN c", db.name)
    db.sql.run(notify("hello"))
    client.hear(1)
    assert client.notes == [("c", "hello", db.sql.pid)]


def test_a_listener_that_cannot_be_woken_is_logged(stack, new_cluster, start_server):
    db = Database(stack, new_cluster().start())
    start_server("--bus", db.cluster.bus, "--existing").connect("LISTEN c", db.name)
    for path in db.cluster.bus.rglob("*"):
        if path.is_fifo():
            path.unlink()

    def logged():
        db.sql.run(notify("a"))
        return db.cluster.process.logged("could not wake 1 of its listeners")

    wait_until(logged, "a commit finds the listener asleep")


def test_no_name_reaches_into_another_database(stack, cluster):
    databases = [Database(stack, cluster, name) for name in ("a", "a/b", "a%2Fb")]
    listeners = [db.listen() for db in databases]
    for db in databases:
        db.sql.run(notify(db.name, "b/c") + notify(db.name, "../a/c"))
    for db, listener in zip(databases, listeners):
        assert db.heard(listener) == [db.name] * 2


@pytest.mark.parametrize("encoding, word", [("LATIN1", "é"), ("EUC_JP", "語"), ("SQL_ASCII", "é")])
def test_text_arrives_as_utf8(stack, cluster, encoding, word):
    db = Database(stack, cluster, options=f"ENCODING {encoding}")
    listener = db.listen()
    db.sql.run(notify(word, word))
    assert listener.next()[:2] == ((db.prefix + word).encode(), word.encode())
    with refused("22023", "1 to 63 bytes"):
        db.sql.run(notify("", word + "x" * (64 - len(word.encode()))))


def test_bytes_of_sql_ascii_that_are_not_utf8_are_refused(stack, cluster):
    db = Database(stack, cluster, options="ENCODING SQL_ASCII")
    for arguments in "'c', chr(233)", "chr(233), ''":
        with refused("22021", "UTF8"):
            db.sql.run(f"SELECT nudge.notify({arguments})")


def test_a_transaction_has_a_limit(db, listener):
    many = "SELECT nudge.notify('c', rpad(i::text, 7999)) FROM generate_series(1, {}) i"
    with refused("54000", "the limit is 4194304 bytes"):
        db.sql.run(many.format(600))
    db.sql.run(notify("next"))
    assert db.heard(listener) == ["next"]


def test_anyone_may_notify_and_only_monitors_see_the_counters(db, listener):
    before = db.counter("transactions"), db.counter("notifications")
    db.sql.run("CREATE ROLE plain; CREATE ROLE watcher IN ROLE pg_monitor; SET ROLE plain")
    db.sql.run(notify("a") + notify("b"))
    assert db.heard(listener) == ["a", "b"]
    for sql in "TABLE nudge.stats", "SELECT nudge.read_stats()", "SET nudge.order_timeout = 1":
        with refused("42501", "permission denied"):
            db.sql.run(sql)
    db.sql.run("SET ROLE watcher")
    assert (db.counter("transactions") - 1, db.counter("notifications") - 2) == before
    assert db.counter("queue_capacity") == 32768


def test_the_right_to_notify_can_be_revoked(db):
    db.sql.run("""REVOKE EXECUTE ON FUNCTION nudge.notify, nudge.notify_change FROM PUBLIC;
                  CREATE ROLE silent; ALTER TABLE t OWNER TO silent; SET ROLE silent""")
    for sql in notify("a"), trigger("AFTER UPDATE ON t", "c"):
        with refused("42501", "permission denied for function"):
            db.sql.run(sql)


def test_a_backend_has_nothing_of_the_bus_until_it_notifies(db):
    def uses_the_bus(pid):
        with open(f"/proc/{pid}/maps") as maps:
            return str(db.cluster.bus) in maps.read() + "".join(files_of(pid).values())

    db.sql.run("UPDATE t SET n = 1; NOTIFY c; TABLE nudge.stats")
    assert not uses_the_bus(db.sql.pid) and not uses_the_bus(db.cluster.process.pid)
    db.sql.run(notify("a"))
    assert uses_the_bus(db.sql.pid)


def trigger(when, arguments):
    return f"CREATE TRIGGER tell {when} EXECUTE FUNCTION nudge.notify_change({arguments})"


def test_the_trigger_sends_a_column_of_each_changed_row(db, listener):
    db.sql.run(trigger("AFTER INSERT OR UPDATE OR DELETE ON t FOR EACH ROW", "c, id"))
    for sql, payloads in [("INSERT INTO t VALUES (7), (NULL)", ["7", ""]),
                          ("UPDATE t SET n = 1 WHERE id < 3", ["1", "2"]),
                          ("UPDATE t SET id = 8 WHERE id = 7", ["7", "8"]),
                          ("DELETE FROM t WHERE id = 8", ["8"])]:
        db.sql.run(sql)
        assert db.heard(listener) == payloads


def test_the_trigger_with_no_column_sends_one_empty_payload(db, listener):
    db.sql.run(trigger("AFTER UPDATE OR TRUNCATE ON t", "c"))
    db.sql.run("UPDATE t SET n = 1; TRUNCATE t")
    assert db.heard(listener) == [""]


def test_a_trigger_that_is_declared_wrongly_says_how(db):
    for when, arguments, code, cause in [
            ("BEFORE UPDATE ON t FOR EACH ROW", "c, id", "39P01", "AFTER"),
            ("AFTER UPDATE ON t FOR EACH ROW", "", "39P01", "a channel"),
            ("AFTER UPDATE ON t", "c, id", "39P01", "FOR EACH ROW"),
            ("AFTER UPDATE ON t FOR EACH ROW", "c, ctid", "42703", "no stored column"),
            ("AFTER UPDATE ON t FOR EACH ROW", "c, nope", "42703", '"nope"')]:
        with refused(code, cause):
            db.sql.run(trigger(when, arguments) + "; UPDATE t SET n = 1")
    with refused("39P01", "only a trigger"):
        db.sql.run("SELECT nudge.notify_change()")
