"""Clients that have not logged in cannot keep out those that have, or can."""

import resource

import pytest

from fixtures.build import linux_only
from fixtures.certificates import certificate
from fixtures.logins import Login, client_hello, encrypt, log_in, write_secret
from fixtures.peers import Peer
from fixtures.procfs import children_of, sockets_of
from fixtures.unix import assert_takes_no_fds
from fixtures.users import STRANGER, acting_as, root_only
from fixtures.wire import Client, assert_closed, query, sized

pytestmark = [linux_only, root_only]


@pytest.fixture
def serve(start_server, folder):
    users = write_secret(folder / "users", '"alice" "wonder"')
    return lambda *options: start_server("--auth-file", users, "--startup-timeout", 600, *options)


def dial_as(uid, server, count=1):
    with acting_as(uid):
        return [server.dial() for _ in range(count)]


def flood_and_check(server, count):
    """One user's flood displaces neither a member, nor another user who is slow to log in."""
    member = log_in(*dial_as(STRANGER, server), "alice", "wonder")
    slow = Login(*dial_as(STRANGER + 1, server), "alice")
    flood = dial_as(STRANGER, server, count)
    server.connect()
    log_in(*dial_as(STRANGER, server), "alice", "wonder")
    slow.begin().prove("wonder")
    assert member.run("SELECT 1") == [["1"]]
    return flood


def test_a_worker_keeps_only_so_many(serve, allow_files):
    allow_files(1400)
    server = serve("--workers", 1)
    flood = flood_and_check(server, 1200)
    assert_closed(flood[0], "53300", "yet to log in")
    assert len(sockets_of(*server.workers())) < 1024 + 16


def test_they_give_up_their_files_to_others(serve):
    server = serve("--workers", 1)
    resource.prlimit(*server.workers(), resource.RLIMIT_NOFILE, (64, 64))
    flood_and_check(server, 200)


@pytest.mark.parametrize("connections", [4, 400])
def test_they_give_up_their_processes_to_others(serve, connections):
    server = serve("--workers", "per-connection", "--max-connections", connections)
    flood = flood_and_check(server, 160)
    assert flood[0].read_to_end() is None
    assert len(children_of(server.pid)) < 128 + 8


def test_they_give_up_their_slots_on_a_small_bus_to_others(stack, serve, folder):
    Peer(stack, folder / "bus")
    server = serve("--workers", "per-connection", "--bus", folder / "bus")
    for _ in range(20):
        Login(*dial_as(STRANGER, server), "alice")
    Peer(stack, folder / "bus", "latecomer")
    # These fill the five slots that the peers and the supervisor leave.
    members = [server.connect() for _ in range(4)]
    members.append(log_in(*dial_as(STRANGER, server), "alice", "wonder"))
    assert [member.run("SELECT 1") for member in members] == [[["1"]]] * 5


def test_one_cannot_make_a_worker_close_its_fds(stack, serve, folder):
    folder.chmod(0o711)
    server = serve("--workers", 1, "--socket-dir", folder)
    with acting_as(STRANGER):
        client = Client(stack, f"{folder}/.s.PGSQL.{server.port}")
    assert_takes_no_fds(client)


def test_they_take_no_seat(serve):
    server = serve("--workers", 1, "--max-connections", 1)
    for client in dial_as(STRANGER, server, 3):
        Login(client, "alice").begin()
    server.connect()


def test_one_can_send_only_so_much(serve, folder):
    cert, key = certificate(folder, "DNS:localhost")
    server = serve("--workers", 1, "--tls-cert", cert, "--tls-key", key)
    client = encrypt(*dial_as(STRANGER, server), cert)
    with pytest.raises((OSError, EOFError)):
        for byte in sized(bytes(9000)):  # each in a record of its own, of 23 bytes
            client.send(bytes([byte]))
        client.receive()
    server.wait_for_log("sent too much without logging in")


def test_a_member_is_served_ahead_of_a_crowd_of_handshakes(serve, folder):
    """The member's error and the failure of each handshake are logged, in the order of the work."""
    cert, key = certificate(folder, "DNS:localhost", ["rsa:2048"])
    server = serve("--workers", 1, "--tls-cert", cert, "--tls-key", key)
    crowd, member = dial_as(STRANGER, server, 300), server.connect()
    worker, = server.workers()
    server.pause_worker(worker)
    hello = client_hello()
    for client in crowd:
        client.send(hello + b"not a record")
    member.send(query("SELECT 1") + b"?")
    server.resume_worker(worker)
    server.wait_for_log("TLS failed", len(crowd))
    assert server.logged("TLS failed|invalid frontend").index("invalid frontend") < len(crowd) / 2
