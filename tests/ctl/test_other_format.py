"""nudgectl on a bus of format 1, which it converts unless that is in use."""

import struct

import pytest

from fixtures.build import enabled
from fixtures.buses import assert_ctl_refuses, ctl


@pytest.fixture
def old_bus(folder):
    """The path of a bus of format 1 that has never had a member."""
    if enabled("kqueue"):
        pytest.skip("needs leases, to find an open file")
    limits = [4, 16, 8000, 12000, 32768, 20000, 65536]
    header = struct.pack("=8s8I20xI", b"libnudge", 1, *limits, 1)
    (folder / "bus").mkdir(0o700)
    (folder / "bus/segment").write_bytes(header.ljust(204800, b"\0"))
    return folder / "bus"


def test_a_bus_in_use_is_refused_with_the_remedy_and_later_converted(old_bus):
    with open(old_bus / "segment", "r+b"):
        assert_ctl_refuses(1, "stop every process that has it open", "stats", old_bus)
    ctl("stats", old_bus)


def test_remove_spares_a_bus_in_use_unless_forced(old_bus):
    with open(old_bus / "segment", "r+b"):
        assert_ctl_refuses(1, "another release.*--force", "remove", old_bus)
        ctl("remove", old_bus, "--force")
    assert not old_bus.exists()
