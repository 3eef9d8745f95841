"""Real clients log in by SCRAM, with and without TLS, and hear a notification."""

import asyncio
import os
import subprocess
from pathlib import Path

import pytest

from fixtures.build import installed, node_with
from fixtures.certificates import certificate
from fixtures.logins import verifier, write_secret
from fixtures.processes import run, scratch_folder
from fixtures.server import Server, libpq_environment
from fixtures.waiting import PATIENCE

HERE = Path(__file__).parent
JDBC = Path(os.environ.get("JDBC_JAR", "/usr/share/java/postgresql.jar"))
PASSWORDS = {"alice": "wonder", "bob": "builder"}


class Denied(Exception):
    """What the client said."""


def output_of(*argv):
    done = subprocess.run(argv, capture_output=True, text=True, timeout=PATIENCE)
    if done.returncode != 0:
        raise Denied(done.stderr)
    return done.stdout


def psql():
    return output_of(installed("psql"), "-Xw", "-c", "LISTEN c", "-c", "NOTIFY c, 'heard'")


def psycopg():
    module, heard = pytest.importorskip("psycopg"), []
    try:
        with module.connect(autocommit=True) as connection:
            connection.add_notify_handler(lambda note: heard.append(note.payload))
            connection.execute("LISTEN c")
            connection.execute("NOTIFY c, 'heard'")
    except module.OperationalError as error:
        raise Denied(error) from None
    return heard


def asyncpg():
    module = pytest.importorskip("asyncpg")

    async def talk():
        connection, heard = await module.connect(), asyncio.Queue()
        await connection.add_listener("c", lambda *note: heard.put_nowait(note[-1]))
        await connection.execute("NOTIFY c, 'heard'")
        await connection.close()
        return await heard.get()

    try:
        return asyncio.run(talk())
    except (module.PostgresError, OSError) as error:
        raise Denied(error) from None


def node():
    return output_of(node_with("pg"), HERE / "hear.js")


def jdbc():
    if not JDBC.exists():
        pytest.skip(f"{JDBC} is missing: JDBC_JAR may name another")
    installed("javac")  # java needs its compiler to run a source file
    return output_of(installed("java"), "-XX:TieredStopAtLevel=1", "-cp", JDBC, HERE / "Hear.java")


every_client = pytest.mark.parametrize("client", [psql, psycopg, asyncpg, node, jdbc])


@pytest.fixture(scope="module")
def site(module_stack):
    folder = scratch_folder(module_stack)
    cert, key = certificate(folder, "DNS:localhost")
    users = write_secret(folder / "users", f'"alice" "wonder"\n"bob" "{verifier("builder")}"')
    server = Server(module_stack, "--workers", 2, "--auth-file", users, "--tls-cert", cert,
                    "--tls-key", key)
    return server.port, cert


@pytest.fixture
def aim(site, monkeypatch):
    """aim(USER, SSLMODE, NAME=VALUE...) sets the environment that every client reads."""
    def set_environment(user, sslmode, **more):
        environment = libpq_environment(site[0]) | {
            "PGHOST": "localhost", "PGUSER": user, "PGPASSWORD": PASSWORDS[user],
            "PGSSLMODE": sslmode, "PGSSLROOTCERT": site[1]} | more
        for name in os.environ.keys() - environment.keys():
            monkeypatch.delenv(name)
        for name, value in environment.items():
            monkeypatch.setenv(name, str(value))
    return set_environment


@every_client
def test_scram_without_tls(aim, client):
    aim("alice", "disable")
    assert "heard" in client()


@every_client
def test_scram_under_verify_full(aim, client):
    aim("bob", "verify-full", PGCHANNELBINDING="require")
    assert "heard" in client()


@every_client
def test_a_wrong_password_is_reported(aim, client):
    aim("bob", "verify-full", PGPASSWORD="guess")
    with pytest.raises(Denied, match="password authentication failed"):
        client()


@every_client
def test_a_certificate_of_another_signer_is_not_believed(aim, client, folder):
    """Without this, a client that checked nothing would pass for one under verify-full."""
    aim("bob", "verify-full", PGSSLROOTCERT=certificate(folder, "DNS:localhost")[0])
    with pytest.raises(Denied, match="(?i)certificate|PKIX"):
        client()


def test_libpq_negotiates_tls_directly(aim):
    if int(run(installed("psql"), "--version").output.split()[2].split(".")[0]) < 17:
        pytest.skip("needs psql 17")
    aim("bob", "verify-full", PGCHANNELBINDING="require", PGSSLNEGOTIATION="direct")
    assert "heard" in psql()
