"""nudgectl listen."""

from fixtures.buses import ctl, lines


def test_listen_hears_its_names_and_prefixes_once(bus):
    listener = bus.start("listen", "a", "cache/", "cache/user", "--count", "3")
    for channel in "ab", "a", "cache", "cache/user", "cache/x/y":
        ctl("publish", bus.path, channel, "--", "-to " + channel)
    assert listener.wait() == 0
    assert listener.out == [b"a\t-to a\n", b"cache/user\t-to cache/user\n",
                            b"cache/x/y\t-to cache/x/y\n"]
    assert bus.show("members") == []


def test_a_star_is_pointed_out(bus):
    assert "no wildcard" in bus.listen("cache/*").log


def test_a_dropping_listener_holds_nobody_and_reports_the_gap(bus):
    as_json, as_text = bus.listen("a", "--drop"), bus.start("listen", "a", "--drop")
    as_json.pause()
    as_text.pause()
    bus.publish("a", lines([b"x" * 60000] * 200), "--lines")
    as_json.resume()
    as_text.resume()
    assert as_json.next()[:2] == (b"", None)
    as_text.wait_for_log("messages on any channel may have been missed")


def test_a_timeout_fails_only_if_the_count_was_not_reached(bus):
    ctl("listen", bus.path, "a", "--timeout", "0.01")
    assert "0 of 2" in ctl("listen", bus.path, "a", "--timeout", "0", "--count", "2", status=1).log


def test_a_listener_on_a_quiet_bus_hears_of_a_batch_that_died_prepared(bus):
    listener = bus.listen("a")
    bus.peer("die", "a", "never")
    assert listener.next()[:2] == (b"a", None)


def test_with_no_channel_it_hears_every_one(bus):
    listener = bus.start("listen", "--count", "2")
    for channel in "plain", "x/y":
        ctl("publish", bus.path, channel, "1")
    assert (listener.wait(), listener.out) == (0, [b"plain\t1\n", b"x/y\t1\n"])
