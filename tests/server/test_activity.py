"""pg_stat_activity."""

import os
import pwd
import select

import pytest

from fixtures.build import linux_only
from fixtures.logins import log_in, write_secret
from fixtures.network import HOST
from fixtures.users import STRANGER, acting_as, root_only
from fixtures.waiting import wait_until
from fixtures.wire import Client, query, refused, sized


def view(client):
    """The rows by pid, in their order."""
    rows = client.run("SELECT * FROM pg_stat_activity")
    return {int(row[0]): dict(zip(client.columns, row)) for row in rows}


def test_a_row_says_who_a_client_of_another_worker_is(stack, start_server, workers, folder):
    server = start_server("--workers", workers, "--socket-dir", folder)
    client = server.connect("""LISTEN jobs; LISTEN "a"", é"; SET application_name = 'm'""", "app")
    operator = Client(stack, f"{folder}/.s.PGSQL.{server.port}").start()
    assert client.worker() != operator.worker()
    wait_until(lambda: view(operator)[client.pid]["bytes_owed"] == "0", "nothing is owed")
    rows = view(operator)
    assert rows.pop(client.pid) == {
        "pid": str(client.pid), "usename": "postgres", "datname": "app", "application_name": "m",
        "client_addr": HOST, "client_port": str(client.sock.getsockname()[1]),
        "client_uid": str(os.geteuid()), "state": "idle", "channel_count": "2",
        "channels": '"jobs", "a"", é"', "bytes_owed": "0", "worker_pid": str(client.worker())}
    own = rows.pop(operator.pid)
    assert (own["client_addr"], own["client_port"], own["state"]) == (None, "-1", "active")
    assert not rows


def test_a_row_follows_its_client(start_server):
    server = start_server("--workers", 1)
    client, operator = server.connect(), server.connect()

    def shown(*columns):
        return [view(operator)[client.pid][column] for column in columns]

    client.run("BEGIN; SET application_name = 'undone'; LISTEN never")
    assert shown("state", "application_name", "channels") == ["idle in transaction", "undone", ""]
    with refused("42601", ""):
        client.run("nonsense")
    assert shown("state") == ["idle in transaction (aborted)"]
    client.run("ROLLBACK")
    assert shown("state", "application_name", "channels") == ["idle", "", ""]
    for length in range(2, 64):
        names = [f"{number:x}".rjust(length, '"').replace('"', '""') for number in range(100)]
        client.run("UNLISTEN *;" + ";".join(f'LISTEN "{name}"' for name in names))
        count, channels = shown("channel_count", "channels")
        assert count == "100" and channels.endswith(", ...") and len(channels) < 256
        assert ", ".join(f'"{name}"' for name in names).startswith(channels[:-3])
    client.run("DISCARD ALL")
    assert shown("channel_count", "channels") == ["0", ""]
    client.close()
    wait_until(lambda: list(view(operator)) == [operator.pid], "its row is gone")


def test_the_one_of_hundreds_that_stopped_reading_comes_first(start_server):
    server = start_server("--workers", 2)
    for _ in range(100):
        server.connect("LISTEN quiet")
    deaf = server.connect("LISTEN c")
    for _ in range(100):
        server.connect("LISTEN quiet")
    operator = server.connect()
    operator.run("".join(f"NOTIFY c, '{number:7000}';" for number in range(1500)))
    wait_until(lambda: int(view(operator)[deaf.pid]["bytes_owed"]) > 1 << 20, "it is behind")
    rows = view(operator)
    assert len(rows) == 202 and next(iter(rows)) == deaf.pid
    assert int(rows[deaf.pid]["bytes_owed"]) < 1500 * 7100
    deaf.hear(1500)
    wait_until(lambda: view(operator)[deaf.pid]["bytes_owed"] == "0", "it is owed nothing")


@linux_only
def test_a_stopped_worker_keeps_its_rows_and_a_killed_one_loses_them(start_server):
    server = start_server("--workers", 2)
    client, operator = server.connect("LISTEN c"), server.connect()
    worker = client.worker()
    client.send(query("LISTEN d; UNLISTEN d") * 1000)
    server.pause_worker(worker)
    assert view(operator)[client.pid]["channels"] == '"c"'
    server.kill_worker(worker)
    wait_until(lambda: list(view(operator)) == [operator.pid], "its rows are gone")


@root_only
@pytest.mark.parametrize("name", ["postgres", "root"])
def test_another_user_sees_only_its_own_row_whatever_it_calls_itself(start_server, name):
    server = start_server("--workers", 1, "--allow-user", STRANGER)
    operator = server.connect("LISTEN secret")
    with acting_as(STRANGER):
        guest = server.dial()
    guest.send(sized(b"\0\3\0\0" + f"user\0{name}\0\0".encode()))
    guest.finish()
    assert list(view(guest)) == [guest.pid]
    assert view(operator)[guest.pid]["client_uid"] == str(STRANGER)


@root_only
def test_a_password_for_the_owners_name_shows_no_other_row(start_server, folder):
    name = pwd.getpwuid(os.geteuid()).pw_name
    server = start_server("--workers", 1,
                          "--auth-file", write_secret(folder / "users", f'"{name}" "wonder"'))
    with acting_as(STRANGER):
        dialled = [server.dial(), server.dial()]
    first, _ = [log_in(client, name, "wonder") for client in dialled]
    assert list(view(first)) == [first.pid]


def test_a_commit_that_waits_for_room_is_active(peer, serve_bus):
    peer.tell("subscribe", "postgres/c", 0)
    server = serve_bus("--notify-timeout", 600)
    sender, operator = server.connect(), server.connect()

    def has_to_wait():
        sender.send(query(f"NOTIFY c, '{'x' * 7000}'"))
        while not select.select([sender.sock], [], [], 0)[0]:
            if view(operator)[sender.pid]["state"] == "active":
                return True
        sender.finish()

    assert any(has_to_wait() for _ in range(10000))


def test_a_driver_reads_it_in_binary(start_server):
    psycopg = pytest.importorskip("psycopg")
    server = start_server("--workers", 1)
    with psycopg.connect(host=HOST, port=server.port, user="u", dbname="d") as connection:
        cursor = connection.execute("SELECT a.usename, pid, channel_count, bytes_owed "
                                    "FROM pg_catalog.pg_stat_activity AS a", binary=True)
        assert cursor.fetchall() == [("u", connection.info.backend_pid, 0, 0)]
