"""nudgectl create and remove."""

import os
import stat

import pytest

from fixtures.buses import assert_ctl_refuses, ctl


def test_create_sets_the_limits_and_the_permissions(create_bus):
    bus = create_bus("--members", "8", "--max-payload", "2 kib", "--queue-size=1M",
                     "--group", os.getgid())
    stats = bus.show("stats")
    assert [stats[key] for key in ("max_members", "max_payload", "queue_size")] == [
        8, 2048, 1 << 20]
    files = [entry for entry in bus.path.iterdir() if entry.is_file()]
    assert {stat.S_IMODE(entry.stat().st_mode) for entry in files} == {0o660}


def test_create_refuses_an_existing_bus_unless_asked(bus):
    assert_ctl_refuses(1, "--if-missing", "create", bus.path)
    ctl("create", bus.path, "--if-missing")


def test_remove_spares_a_bus_in_use_unless_forced(bus):
    listener = bus.listen("a", "--name", "worker")
    assert_ctl_refuses(1, f"'worker' .pid {listener.pid}.*--force", "remove", bus.path)
    ctl("remove", bus.path, "--force")
    assert listener.wait() == 1
    assert "removed" in listener.log
    assert not bus.path.exists()
    ctl("remove", bus.path, "--force")


@pytest.mark.parametrize("words", [["members"], ["stats"], ["reap"], ["remove"], ["listen", "a"],
                                   ["publish", "a", "b"], ["send", "a", "1"]], ids=" ".join)
def test_no_other_command_creates_a_bus(bus, words):
    command, *rest = words
    ctl("remove", bus.path)
    assert_ctl_refuses(1, "nudgectl create", command, bus.path, *rest)
    assert not bus.path.exists()


def test_a_damaged_bus_is_refused_and_can_be_removed(bus):
    segment = max(bus.path.iterdir(), key=lambda entry: entry.stat().st_size)
    os.truncate(segment, 8192)
    assert_ctl_refuses(1, "remove it", "stats", bus.path)
    ctl("remove", bus.path)
