"""Letting clients in, and handing each to a worker."""

import collections

from fixtures.build import linux_only
from fixtures.procfs import sockets_of
from fixtures.waiting import wait_until
from fixtures.wire import refused


def wait_until_held(server, idle, count):
    """Returns the sockets that the supervisor has beyond `idle`, once there are so many."""
    wait_until(lambda: len(sockets_of(server.pid) - idle) == count,
               f"the supervisor holds {count} clients")
    return sockets_of(server.pid) - idle


def test_connections_are_spread_evenly(start_server):
    server = start_server("--workers", 3)
    loads = collections.Counter(server.connect().worker() for _ in range(30))
    assert loads == dict.fromkeys(server.workers(), 10)


@linux_only
def test_a_stopped_worker_does_not_block_admission(start_server, allow_files):
    server = start_server("--workers", 2)
    stopped, running = server.workers()
    server.pause_worker(stopped)
    allow_files(1600)
    clients = [server.dial() for _ in range(1500)]
    assert clients[-1].start().worker() == running


@linux_only
def test_the_clients_that_a_stopped_worker_has_not_taken_go_to_another(start_server):
    server = start_server("--workers", 2)
    stopped, running = server.workers()
    server.pause_worker(stopped)
    clients = [server.dial() for _ in range(20)]
    assert {client.start().worker() for client in clients} == {running}
    assert {server.connect().worker() for _ in range(20)} == {running}
    server.wait_for_log(f"worker {stopped} is not taking new clients")
    server.resume_worker(stopped)
    wait_until(lambda: server.connect().worker() == stopped, "it gets clients again")
    assert {client.worker() for client in clients} == {running}


@linux_only
def test_when_every_worker_is_stopped_the_first_to_resume_serves_all(start_server):
    server = start_server("--workers", 2)
    for worker in server.workers():
        server.pause_worker(worker)
    clients = [server.dial() for _ in range(20)]
    server.wait_for_log("is not taking new clients")
    first = server.workers()[0]
    server.resume_worker(first)
    assert {client.start().worker() for client in clients} == {first}


@linux_only
def test_the_supervisor_keeps_a_socket_open_until_a_worker_has_it(start_server):
    """macOS shuts the input of a socket that is open in no process."""
    server = start_server("--workers", 1, "--startup-timeout", 600)
    worker, = server.workers()
    idle = sockets_of(server.pid)
    server.pause_worker(worker)
    clients = [server.dial() for _ in range(100)]
    held = wait_until_held(server, idle, len(clients))
    server.resume_worker(worker)
    wait_until(lambda: sockets_of(server.pid) == idle, "the supervisor holds no client")
    assert held <= sockets_of(worker)
    assert {client.start().worker() for client in clients} == {worker}


@linux_only
def test_clients_that_a_dead_worker_left_are_served_and_kept_open_by_no_other(start_server):
    server = start_server("--workers", 2)
    workers = server.workers()
    idle = sockets_of(server.pid)
    for worker in workers:
        server.pause_worker(worker)
    clients = [server.dial() for _ in workers]
    wait_until_held(server, idle, len(clients))
    for count, worker in enumerate(workers, 3):
        server.kill_worker(worker)
        assert len(server.wait_for_log("started worker", count)) == count
    for client in clients:
        client.start().send(b"X\0\0\0\4")
        assert client.read_to_end() is None
    # A worker is logged as started before it has closed what it inherited.
    first, second = server.workers()
    wait_until(lambda: not sockets_of(first) & sockets_of(second), "the workers share no socket")


def test_a_client_beyond_the_limit_is_refused_until_one_leaves(start_server, workers):
    server = start_server("--workers", workers, "--max-connections", 3)
    clients = [server.connect() for _ in range(3)]
    assert clients[0].run("SHOW max_connections") == [["3"]]
    with refused("53300", "too many clients"):
        server.connect()
    clients[0].close()
    wait_until(server.connect_if_room, "the seat is free again")


def test_half_a_startup_packet_times_out(start_server, workers):
    """Time is the subject here: --startup-timeout passes, and spares a client that has started."""
    server = start_server("--workers", workers, "--startup-timeout", 1)
    started, slow = server.connect(), server.dial()
    slow.send(b"\0\0\0\x20\0\3")
    assert slow.read_to_end() is None
    server.wait_for_log("timed out waiting for its start-up packet")
    assert started.run("SELECT 1") == [["1"]]


def test_what_a_client_sends_cannot_forge_a_log_line(start_server):
    server = start_server("--workers", 1)
    with refused("42704", "forged"):
        server.connect(database="d\0\nforged\x1b\0on")
    server.wait_for_log(r'"\\x0aforged\\x1b"')
