"""nudgectl send."""

from fixtures.buses import assert_ctl_refuses, ctl


def test_send_reaches_an_id_a_name_or_all(bus):
    first, twin, other, last = map(bus.start_receiver, ["worker", "worker", "other", "last"])
    ids = {member["name"]: member["id"] for member in bus.show("members")}
    ctl("send", bus.path, "worker", "0", "55")
    ctl("send", bus.path, ids["other"], "1")
    assert [peer.wait() for peer in (first, twin, other)] == [0, 0, 0]
    ctl("send", bus.path, "--all", "2")
    last.wait()
    assert first.out + twin.out + other.out + last.out == (
        [b"0x80000000000001\n"] * 2 + [b"0x2\n", b"0x4\n"])
    assert_ctl_refuses(1, "nudgectl members", "send", bus.path, ids["other"], "1")
