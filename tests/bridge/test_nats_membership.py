"""A bridge to NATS as a member of its bus: it joins alone, holds up nothing, and leaves."""

from fixtures.bridges import Bridge, bridge_command, refusal
from fixtures.buses import ctl
from fixtures.processes import without_fds


def test_a_bus_takes_only_one_bridge_however_they_race(nats, bus):
    words = "--nats", nats.url, "--channel", "c/"
    bridges = [Bridge(bus, *words, live=False) for _ in range(3)]
    for bridge in bridges:
        bridge.wait_for_log("\n")
    [winner] = [bridge for bridge in bridges if "is live" in bridge.log]
    assert [bridge.wait() for bridge in bridges if bridge is not winner] == [1, 1]
    assert f"pid {winner.pid} already links" in refusal(bus, *words, "--subject", "other", status=1)


def test_it_holds_no_barrier_sends_the_rest_on_a_signal_and_leaves(nats, start_hosts):
    a, b = start_hosts(nats, 2)
    a.bridge.pause()
    a.peer("barrier", 1)
    a.publish("c/a", b"last words")
    a.bridge.child.terminate()
    a.bridge.resume()
    assert a.bridge.wait() == 0
    assert b.heard.next().payload == b"last words"
    assert [member["name"] for member in a.show("members")] == ["nudgectl"]


def test_it_runs_with_its_standard_fds_closed(nats, start_hosts, start):
    a, b = start_hosts(nats, 2)
    a.bridge.kill()
    start(*without_fds("012"), *bridge_command(a, "--timeout", "120", *a.words))
    a.heard.until(None)
    assert a.sends(b) == [None]


def test_it_exits_when_its_bus_is_removed(nats, start_hosts):
    [a] = start_hosts(nats, 1)
    ctl("remove", a.path, "--force")
    assert a.bridge.wait() == 1
    assert "removed" in a.bridge.log
