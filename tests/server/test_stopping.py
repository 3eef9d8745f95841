"""The end of the server, of one worker or of one client."""

import os
import signal

import pytest

from fixtures.build import linux_only
from fixtures.procfs import status_of
from fixtures.wire import Client, assert_closed


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT], ids=lambda how: how.name)
def test_a_signal_stops_it_and_tells_the_clients(start_server, workers, how):
    server = start_server("--workers", workers)
    clients = [server.connect("BEGIN"), server.connect("LISTEN c")]
    assert server.stop(how) == 0
    for client in clients:
        assert_closed(client, "57P01", "administrator")


def test_a_stopped_worker_does_not_prevent_a_stop(start_server):
    server = start_server("--workers", 1, "--stop-timeout", 0.1)
    server.signal_worker(server.workers()[0], signal.SIGSTOP)
    assert server.stop() == 0


def test_workers_exit_when_the_supervisor_dies(start_server, workers):
    server = start_server("--workers", workers)
    client = server.connect()
    server.stop(signal.SIGKILL)
    assert_closed(client, "57P01", "supervisor")


def test_killing_a_worker_drops_only_its_connections(start_server, workers):
    server = start_server("--workers", workers, "--max-connections", 2)
    victim, spared = server.connect("LISTEN c"), server.connect("LISTEN c")
    victim.run("BEGIN; NOTIFY c, 'never'")
    server.kill_worker(victim.worker())
    assert victim.read_to_end() is None
    server.connect("NOTIFY c, 'on the seat that it left'")
    assert spared.hear(1) == ["on the seat that it left"]


@linux_only
def test_a_departure_wakes_no_other_worker(start_server):
    server = start_server("--workers", "per-connection")
    bystander = server.connect("LISTEN c").worker()
    before = int(status_of(bystander, "voluntary_ctxt_switches"))
    for _ in range(30):
        server.connect().close()
    assert int(status_of(bystander, "voluntary_ctxt_switches")) - before < 5


def test_a_dead_worker_is_replaced(start_server):
    server = start_server("--workers", 1)
    first = server.connect().worker()
    server.kill_worker(first)
    assert server.connect().worker() != first


def test_the_unix_socket_is_removed_and_a_stale_one_replaced(stack, start_server, folder):
    killed = start_server("--workers", 1, "--socket-dir", folder)
    killed.stop(signal.SIGKILL)
    server = start_server("--port", killed.port, "--socket-dir", folder)
    client = Client(stack, f"{folder}/.s.PGSQL.{server.port}").start()
    client.run("LISTEN c")
    server.connect("NOTIFY c, 'over TCP'")
    assert client.hear(1) == ["over TCP"]
    assert server.stop() == 0
    assert os.listdir(folder) == []
