"""What one connection may ask for, and how it is told no."""

import struct

import pytest

from fixtures.compare import difference
from fixtures.wire import Refused, assert_closed, bind, execute, parse, query, refused


@pytest.fixture
def server(start_server):
    return start_server("--workers", 1)


@pytest.fixture
def client(server):
    return server.connect()


def numbered(statement, count):
    return "".join(statement.format(n) + ";" for n in range(count))


def assert_refuses(client, sql, pattern, code="54000"):
    """The statement fails, and the connection still works."""
    with refused(code, pattern):
        client.run(sql)
    assert client.run("ROLLBACK; SELECT 1") == [["1"]]


@pytest.mark.parametrize("sql", [
    "CREATE TABLE t (a int)", "insert into t values (1)", "SELECT * FROM t",
    "SELECT a, b FROM s.t WHERE a = 1", "SELECT now()", "SELECT 1 + 1", "SELECT count(*) FROM t",
    "WITH a AS (SELECT 1) TABLE a", "SELECT (SELECT 1)", "SELECT 1 UNION SELECT 2",
    "SELECT '{}'::bytea", "COPY t FROM stdin", "PREPARE TRANSACTION 'x'", "COMMIT PREPARED 'x'",
    "SHOW ALL", "SELECT CASE WHEN true THEN 1 END", "SELECT DISTINCT 1", "SELECT 1e9999"])
def test_other_sql_is_told_what_the_server_does(client, sql):
    assert_refuses(client, sql, "not a database.*LISTEN", "0A000")


def test_so_is_text_that_is_not_sql(client):
    assert_refuses(client, "hello", "not a database.*LISTEN", "42601")


@pytest.mark.parametrize("clause", ["'a#", "", "u", "/* open", "E'\\u1'"])
def test_a_bad_escape_clause_on_the_first_token(client, clause):
    with pytest.raises(Refused, match="ERROR (42601|22025)"):
        client.run(f"U&'a' UESCAPE {clause}")


def test_a_message_is_refused_by_its_length_alone(client):
    client.send(b"Q" + struct.pack("!i", 33 << 20))
    assert_closed(client, "54000", "32 MiB")


def test_channels(client):
    client.run(numbered("LISTEN c{}", 100000))
    assert not difference(client.run("SELECT pg_listening_channels()"),
                          [[f"c{n}"] for n in range(100000)])
    assert_refuses(client, "LISTEN more", "too many channels")
    client.run("LISTEN c7; NOTIFY c99999, 'last'")
    assert client.payloads() == ["last"]
    assert_refuses(client, "UNLISTEN *;" * 200001, "too many LISTENs and UNLISTENs")


def test_savepoints(client):
    client.run("BEGIN;" + numbered("SAVEPOINT s{}", 50000))
    assert_refuses(client, "SAVEPOINT more", "too many savepoints")


def test_statements_and_portals(client):
    client.pipeline(b"".join(parse(f"s{n}", "SELECT pg_notify($1, $2)") for n in range(50000)))
    with refused("54000", "too many prepared"):
        client.pipeline(parse("more", ""))
    client.run("DEALLOCATE ALL; BEGIN")
    client.pipeline(parse("s", "SELECT 1") + b"".join(bind(f"p{n}", "s") for n in range(10000)))
    assert client.pipeline(execute("p0") + execute("p9999")) == [["1"], ["1"]]
    with refused("54000", "too many portals"):
        client.pipeline(bind("more", "s"))


def test_the_memory_of_statements_is_limited_and_given_back(client):
    large = f"SELECT '{'x' * (1 << 20)}'"
    with refused("54000", "64 MiB"):
        client.pipeline(b"".join(parse(f"s{n}", large) for n in range(65)))
    client.run("DISCARD ALL")
    client.pipeline(parse("s0", large))


def test_a_transaction_that_is_too_large_sends_nothing(server, client):
    listener = server.connect("LISTEN c")
    assert_refuses(client, numbered(f"NOTIFY c, '{{}}{'x' * 7990}'", 2200),
                   "too many notifications")
    client.run(numbered(f"NOTIFY c, '{{}}{'y' * 7990}'", 2000))
    assert not difference([text.rstrip("y") for text in listener.hear(2000)],
                          [str(n) for n in range(2000)])


def test_settings(client):
    assert_refuses(client, f"SET my.value = '{'x' * 4096}'", "4095 bytes")
    assert_refuses(client, f"SET my.value = '{'x' * 4095}';" * 2200, "in one transaction")
    assert_refuses(client, numbered("SET my.n{} = 1", 1001), "too many settings")


def test_expressions(client):
    assert_refuses(client, "SELECT " + "(" * 10000 + "1" + ")" * 10000, "nested", "54001")
    assert_refuses(client, "SELECT 1" + "::text" * 10000, "nested", "54001")
    assert_refuses(client, "SELECT ''" + " || ''" * 10000, "nested", "54001")
    assert_refuses(client, "SELECT 1" + ", 1" * 1664, "1664", "54011")
    assert_refuses(client, "SELECT 1" + ", 1" * 50000, "tokens", "54001")
    assert_refuses(client, f"SELECT '{'x' * (1 << 20)}'" + " || ''" * 100, "result exceeds")


def test_replies_wait_for_a_client_that_reads_late(server, client):
    client.run(f"SET my.value = '{'x' * 4000}'")
    client.send(query("SHOW my.value;" * 5000 + "NOTIFY c"))
    other = server.connect("LISTEN c")
    assert other.run("SELECT 1") == [["1"]]
    assert other.notes == []
    assert len(client.finish()) == 5000
    other.hear(1)
