"""A process of the server is taken for dead, and loses its slot."""

import pytest

from fixtures.buses import evict
from fixtures.wire import assert_closed


@pytest.fixture
def server(serve_bus, workers):
    return serve_bus("--workers", workers, may_fail=True)


def test_a_worker_tells_its_clients_and_is_replaced(server, folder):
    listener = server.connect("LISTEN c")
    evict(folder, listener.worker())
    assert_closed(listener, "58000", "may have been missed.*slot")
    server.wait_for_log("exited with status 1")
    assert server.connect("LISTEN c; NOTIFY c, 'on'").hear(1) == ["on"]
    assert server.stop() == 0


def test_the_supervisor_says_so_once_and_stops_the_server(server, folder):
    listener = server.connect("LISTEN c")
    evict(folder, server.pid)
    assert_closed(listener, "57P01", "terminating")
    assert server.wait() == 1
    assert len(server.logged("cannot go on with the bus.*slot")) == 1
