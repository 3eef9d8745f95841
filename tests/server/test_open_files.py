"""A server that reaches its limit on open files."""

import resource
import time

import pytest

from fixtures.build import linux_only
from fixtures.procfs import cpu_seconds, files_of
from fixtures.waiting import wait_until
from fixtures.wire import assert_closed, refused, startup


def assert_idle(pid):
    """Time is the subject here: the process uses less than a fifth of a CPU."""
    before = cpu_seconds(pid)
    time.sleep(0.5)
    assert cpu_seconds(pid) - before < 0.1


@pytest.mark.parametrize("limit, workers", [("-Sn", "1"), ("-n", "per-connection")])
def test_it_raises_a_soft_limit_on_files_and_lives_within_a_hard_one(start_server, limit, workers):
    server = start_server("--workers", workers,
                          launcher=["sh", "-c", f'ulimit {limit} 48 && exec "$0" "$@"'])
    listeners = [server.connect("LISTEN c") for _ in range(60)]
    server.connect("NOTIFY c, 'all'")
    assert [each.hear(1) for each in listeners] == [["all"]] * 60


@linux_only
def test_a_stopped_worker_does_not_use_up_the_supervisors_files(start_server):
    server = start_server("--workers", 2, "--startup-timeout", 600)
    stopped, running = server.workers()
    resource.prlimit(server.pid, resource.RLIMIT_NOFILE, (48, 48))
    server.pause_worker(stopped)
    clients = [server.dial() for _ in range(200)]
    assert clients[-1].start().worker() == running
    server.resume_worker(stopped)
    assert {each.start().worker() for each in clients[:-1]} <= {stopped, running}


@linux_only
def test_a_worker_without_files_refuses_clients(start_server):
    server = start_server("--workers", 1)
    worker, = server.workers()
    resource.prlimit(worker, resource.RLIMIT_NOFILE, (64, 64))
    clients = list(iter(server.connect_if_room, None))
    with refused("53300", "open files"):
        server.connect()
    for silent in [server.dial() for _ in range(20)]:
        assert_closed(silent, "53300", "open files")
    assert_idle(worker)
    assert clients[0].run("SELECT 1") == [["1"]]
    for client in clients:
        client.close()
    wait_until(lambda: len(files_of(worker)) < 40, "the worker has closed their sockets")
    server.connect()


@linux_only
def test_each_of_a_burst_is_refused_when_files_run_out(start_server):
    """They wait together while the worker is stopped, and outnumber the files that it keeps."""
    server = start_server("--workers", 1)
    worker, = server.workers()
    resource.prlimit(worker, resource.RLIMIT_NOFILE, (64, 64))
    list(iter(server.connect_if_room, None))
    server.pause_worker(worker)
    burst = [server.dial() for _ in range(100)]
    for client in burst:
        client.send(startup())
    server.resume_worker(worker)
    for client in burst:
        assert_closed(client, "53300", "open files")
        client.close()


@linux_only
def test_a_worker_with_no_file_at_all_still_refuses_clients(start_server):
    server = start_server("--workers", 1)
    worker, = server.workers()
    first_free = min(set(range(1000)) - set(files_of(worker)))
    before = resource.prlimit(worker, resource.RLIMIT_NOFILE)
    resource.prlimit(worker, resource.RLIMIT_NOFILE, (first_free, before[1]))
    for _ in range(3):
        assert not server.connect_if_room()
    resource.prlimit(worker, resource.RLIMIT_NOFILE, before)
    assert server.connect().run("SELECT 1") == [["1"]]


@linux_only
def test_a_supervisor_without_files_refuses_clients(start_server):
    server = start_server("--workers", 1)
    first_free = min(set(range(1000)) - set(files_of(server.pid)))
    before = resource.prlimit(server.pid, resource.RLIMIT_NOFILE)

    resource.prlimit(server.pid, resource.RLIMIT_NOFILE, (first_free, before[1]))
    assert_closed(server.dial(), "53300", "open files")
    assert_idle(server.pid)

    # Now it cannot even accept a client in order to refuse it.
    resource.prlimit(server.pid, resource.RLIMIT_NOFILE, (1, before[1]))
    client = server.dial()
    assert_idle(server.pid)

    resource.prlimit(server.pid, resource.RLIMIT_NOFILE, before)
    assert client.start().run("SELECT 1") == [["1"]]
