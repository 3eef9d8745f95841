"""nudgectl members, reap and stats."""

import json

from fixtures.buses import assert_ctl_refuses, ctl


def test_members_shows_lag_and_death_until_reaped(bus):
    listener = bus.listen("a", "--name", "worker", "--drop")
    listener.pause()
    bus.publish("a", b"1\n2\n3\n", "--lines")
    [member] = bus.show("members")
    assert [member[key] for key in ("name", "pid", "alive", "lag", "policy")] == [
        "worker", listener.pid, True, 3, "drop"]
    listener.kill()
    row = ctl("members", bus.path).output.splitlines()[1].split()
    assert row[:4] + row[-1:] == [
        str(member["id"]), str(member["pid"]), "no", member["latch"], "worker"]
    assert bus.show("reap") == {"reaped": 1}
    assert bus.show("members") == []


def test_looking_needs_no_slot_and_changes_nothing(create_bus):
    bus = create_bus("--members", "1")
    bus.listen("a").pause()
    assert_ctl_refuses(1, "--members", "listen", bus.path, "a")
    before = bus.show("stats")
    assert len(bus.show("members")) == 1
    assert bus.show("stats") == before


def test_stats_can_be_watched_and_reset(bus):
    watcher = bus.start("stats", "--watch", "--interval", "0.01", "--json")
    first = json.loads(watcher.read_line())["position"]
    bus.listen("a").pause()
    bus.publish("a", b"1\n2\n", "--lines")
    assert watcher.watch(lambda: json.loads(watcher.out[-1])["position"] == first + 2)
    assert bus.show("stats")["already_advancing"] > 0
    text = ctl("stats", bus.path, "--reset", "--count", "2", "--interval", ".01").stdout
    assert text.count(b"already_advancing    0\n") == 2
