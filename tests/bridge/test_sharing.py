"""The programs, and a bus that another user made."""

import os
import pwd
import re

import pytest

from fixtures.bridges import Bridge, refusal
from fixtures.buses import ctl
from fixtures.processes import run
from fixtures.server import server_command

OTHER = pwd.getpwnam("nobody")
BY_MODE, BY_GROUP = ["--mode", "666"], ["--group", OTHER.pw_gid]


@pytest.fixture
def link(nats):
    """The words that link a bridge."""
    return "--nats", nats.url, "--channel", "a"


@pytest.fixture
def create_their_bus(create_bus):
    """The bus is in a directory where anyone may make one, as in /dev/shm."""
    if os.geteuid() != 0:
        pytest.skip("only root can hand a bus to another user")

    def create(*options):
        bus = create_bus(*options)
        bus.path.parent.chmod(0o1777)
        for path in bus.path, *bus.path.iterdir():
            os.chown(path, OTHER.pw_uid, -1)
        return bus
    return create


def server_refusal(*options, status=1):
    return run(*server_command("--workers", "1", *options), status=status).log


@pytest.mark.parametrize("options", [[], BY_MODE, BY_GROUP], ids=["private", "mode", "group"])
def test_what_would_create_a_bus_refuses_it_and_says_how_to_share(create_their_bus, link, options):
    bus = create_their_bus(*options)
    assert re.search("another user.*--existing", server_refusal("--bus", bus.path))
    assert re.search("another user.*--existing", refusal(bus, *link, status=1))
    for more in [], ["--group", OTHER.pw_gid - 1]:
        assert re.search("another user.*--group or --mode",
                         ctl("create", bus.path, "--if-missing", *more, status=1).log)
    assert bus.show("members") == []


@pytest.mark.parametrize("options", [BY_MODE, BY_GROUP], ids=["mode", "group"])
def test_it_is_shared_on_purpose_by_group_or_mode(create_their_bus, link, start_server, options):
    bus = create_their_bus(*options)
    ctl("create", bus.path, "--if-missing", *options)
    listener = bus.listen("a")
    start_server("--workers", "1", "--bus", bus.path, "--existing")
    Bridge(bus, *link, "--existing")
    bus.publish("a", b"heard")
    listener.until(b"heard")
    assert len(bus.show("members")) == 4


def test_one_in_its_owners_own_directory_needs_no_option(create_their_bus, link, start_server):
    bus = create_their_bus(*BY_GROUP)
    bus.path.parent.chmod(0o755)
    theirs = bus.path.with_name("app")
    theirs.mkdir(0o755)
    os.chown(theirs, OTHER.pw_uid, -1)
    bus.path = bus.path.rename(theirs / "bus")
    start_server("--workers", "1", "--bus", bus.path)
    Bridge(bus, *link)
    assert len(bus.show("members")) == 3


def test_existing_creates_no_bus(bus, link):
    ctl("remove", bus.path)
    assert "cannot open the bus" in server_refusal("--bus", bus.path, "--existing")
    assert "cannot open the bus" in refusal(bus, *link, "--existing", status=1)
    assert not bus.path.exists()
    assert "needs --bus" in server_refusal("--existing", status=2)
