"""psql, pgbench, psycopg2, psycopg 3 and asyncpg get their notifications.

With --port these tests use that server instead of their own, which is what clientcheck does.
"""

import asyncio
import contextlib
import os
import re
import select
import shlex

import pytest

from fixtures.build import installed
from fixtures.processes import run
from fixtures.server import Server, libpq_environment
from fixtures.waiting import PATIENCE

SENT = ["plain", "bound 'é'", "committed"]


def pytest_generate_tests(metafunc):
    given = metafunc.config.getoption("port")
    metafunc.parametrize("server", ["given"] if given else ["1", "4", "per-connection"],
                         indirect=True, scope="module")


@pytest.fixture(scope="module", autouse=True)
def server(request):
    """Points every client at the server, through the environment."""
    with contextlib.ExitStack() as stack, pytest.MonkeyPatch.context() as patch:
        port = request.config.getoption("port") or Server(stack, "--workers", request.param).port
        environment = libpq_environment(port) | {"PGCONNECT_TIMEOUT": str(PATIENCE)}
        for name in os.environ.keys() - environment.keys():
            patch.delenv(name)
        for name, value in environment.items():
            patch.setenv(name, value)
        yield


def overhear(channels, sender, script):
    """Returns the (channel, payload) pairs that psql prints while `sender` runs the script."""
    steps = [f"LISTEN {channel}" for channel in channels]
    steps += [f"\\! {shlex.join(map(str, sender))} && echo sender-ok", "SELECT 1", "UNLISTEN *"]
    done = run(installed("psql"), "-XAtq", "-vON_ERROR_STOP=1", *(f"-c{step}" for step in steps),
               stdin=script.encode())
    assert "sender-ok" in done.output, done.log
    return re.findall(r'notification "(.*?)"(?: with payload "(.*)")? received', done.output)


def test_psql():
    script = """NOTIFY jobs, 'plain';
        \\set text 'bound ''é'''
        SELECT pg_notify('jobs', :'text');
        BEGIN; NOTIFY jobs, 'rolled back'; ROLLBACK;
        BEGIN; NOTIFY jobs, 'committed'; COMMIT;
        DISCARD ALL;"""
    sender = [installed("psql"), "-XAtq", "-vON_ERROR_STOP=1", "-vON_ERROR_ROLLBACK=on", "-f-"]
    assert overhear(["jobs"], sender, script) == [("jobs", payload) for payload in SENT]


@pytest.mark.parametrize("mode", ["simple", "extended", "prepared"])
def test_pgbench(mode):
    # Outside simple mode :client_id becomes $1, which cannot be part of a name.
    if mode == "simple":
        script, want = "NOTIFY channel_:client_id;", [("channel_0", ""), ("channel_1", "")]
    else:
        script = "NOTIFY channel_0;\nSELECT pg_notify('channel_1', :client_id);"
        want = [("channel_0", ""), ("channel_0", ""), ("channel_1", "0"), ("channel_1", "1")]
    sender = [installed("pgbench"), "-n", "-M", mode, "-c2", "-t5", "-f-"]
    assert sorted(overhear(["channel_0", "channel_1"], sender, script)) == sorted(want * 5)


def test_psycopg2(stack):
    psycopg2 = pytest.importorskip("psycopg2")
    listener, sender = (stack.enter_context(contextlib.closing(psycopg2.connect("")))
                        for _ in range(2))
    listener.autocommit = True
    listener.cursor().execute("LISTEN jobs")
    cursor = sender.cursor()
    cursor.execute("NOTIFY jobs, 'plain'")
    cursor.execute("SELECT pg_notify(%s, %s)", ("jobs", SENT[1]))
    sender.commit()
    cursor.execute("NOTIFY jobs, 'rolled back'")
    sender.rollback()
    sender.set_session(isolation_level="SERIALIZABLE", readonly=False)
    cursor.execute("NOTIFY jobs, %s", ("committed",))
    sender.commit()
    while len(listener.notifies) < len(SENT) and select.select([listener], [], [], PATIENCE)[0]:
        listener.poll()
    assert [(n.pid, n.channel, n.payload) for n in listener.notifies] == [
        (sender.get_backend_pid(), "jobs", payload) for payload in SENT]
    sender.reset()
    cursor.execute("SELECT 1")
    assert cursor.fetchall() == [(1,)]


def test_psycopg3():
    psycopg = pytest.importorskip("psycopg")
    with psycopg.connect(autocommit=True) as listener, psycopg.connect() as sender:
        listener.execute("LISTEN jobs")
        sender.execute("NOTIFY jobs, 'plain'")
        sender.execute("SELECT pg_notify(%s, %s)", ("jobs", SENT[1]), prepare=True)
        sender.commit()
        sender.execute("NOTIFY jobs, 'rolled back'")
        sender.rollback()
        with sender.transaction():
            with sender.transaction(force_rollback=True):
                sender.execute("NOTIFY jobs, 'rolled back to a savepoint'")
            sender.execute("SELECT pg_notify(%b, %b)", ("jobs", "committed"), binary=True)
        batch = [str(n) for n in range(8)]
        sender.cursor().executemany("SELECT pg_notify('jobs', %s)", [(p,) for p in batch])
        sender.commit()
        want = [(sender.info.backend_pid, "jobs", payload) for payload in SENT + batch]
        assert [(n.pid, n.channel, n.payload) for _, n in zip(want, listener.notifies())] == want
        listener.execute("")
        assert listener.execute("SELECT 1").fetchall() == [(1,)]
        listener.cancel()


def test_asyncpg():
    asyncpg = pytest.importorskip("asyncpg")

    async def scenario():
        heard = asyncio.Queue()
        listener = await asyncpg.connect()
        await listener.add_listener("jobs", callback := lambda _, *note: heard.put_nowait(note))
        async with asyncpg.create_pool(min_size=1, max_size=1) as pool:
            await pool.execute("NOTIFY jobs, 'plain'")
            await pool.execute("SELECT pg_notify($1, $2)", "jobs", SENT[1])
            async with pool.acquire() as sender, sender.transaction(isolation="repeatable_read"):
                inner = sender.transaction()
                await inner.start()
                await sender.execute("NOTIFY jobs, 'rolled back'")
                await inner.rollback()
                await sender.fetchval("SELECT pg_notify($1, $2)", "jobs", "committed")
            await pool.executemany("SELECT pg_notify('jobs', $1)", [("0",), ("1",)])
            pid = await pool.fetchval("SELECT pg_backend_pid()")
            assert await pool.fetchval("SELECT 1") == 1
        for payload in SENT + ["0", "1"]:
            assert await asyncio.wait_for(heard.get(), PATIENCE) == (pid, "jobs", payload)
        await listener.remove_listener("jobs", callback)
        await listener.close()

    asyncio.run(scenario())
