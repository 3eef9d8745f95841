"""The named bus is removed, and created again."""

import os

import pytest

from fixtures.buses import ctl
from fixtures.users import STRANGER, root_only
from fixtures.wire import assert_closed


def remove(bus, server):
    ctl("remove", bus.path, "--force")
    server.wait_for_log("was removed; staying")


@pytest.mark.parametrize("workers, options", [(2, []), ("per-connection", ["--existing"])])
def test_it_moves_and_its_listeners_learn_of_the_gap(start_server, workers, bus, options):
    server = start_server("--workers", workers, "--bus", bus.path, *options)
    listener = server.connect("LISTEN c")
    for _ in range(1 if options else 2):
        ctl("remove", bus.path, "--force")
        ctl("create", bus.path)
        assert_closed(listener, "58000", "gap.*replaced")
        listener = server.connect("LISTEN c")
        bus.publish("postgres/c", b"on the new one")
        assert listener.hear(1) == ["on the new one"]


def test_it_serves_on_and_creates_none_until_there_is_a_new_one(start_server, bus):
    server = start_server("--workers", 2, "--bus", bus.path)
    listener = server.connect("LISTEN c")
    remove(bus, server)
    server.connect("NOTIFY c, 'on the old one'")
    assert listener.hear(1) == ["on the old one"]
    assert not bus.path.exists()

    server.pause()
    ctl("create", bus.path)
    early = bus.listen("postgres/c")
    server.resume()
    assert early.next().payload is None, "those who came first are told of what they missed"
    server.connect("NOTIFY c, 'on the new one'")
    assert early.next().payload == b"on the new one"


@root_only
def test_it_does_not_move_to_a_bus_that_another_user_has_planted(start_server, bus):
    server = start_server("--workers", 1, "--bus", bus.path)
    client = server.connect()
    remove(bus, server)
    server.pause()
    ctl("create", bus.path, "--mode", "666")
    for path in bus.path, *bus.path.iterdir():
        os.chown(path, STRANGER, STRANGER)
    bus.path.parent.chmod(0o1777)
    server.resume()
    server.wait_for_log("was removed; staying", 2)
    assert not server.logged("replaced")
    assert client.run("SELECT 1") == [["1"]]
