"""nudgectl publish."""

import pytest

from fixtures.buses import assert_ctl_refuses, lines
from fixtures.compare import difference


@pytest.mark.parametrize("text", [b"x\ny z\n", b"\xef\xbb\xbfx\r\n\r\ny z\r\n",
                                  b"\nx\n \t\n\ny z"], ids=["Unix", "Windows", "blank lines"])
def test_lines_are_the_same_however_they_were_saved(bus, text):
    listener = bus.listen("a")
    bus.publish("a", text, "--lines")
    bus.publish("a", b"end")
    assert [event.payload for event in listener.until(b"end")] == [b"x", b"y z"]


def test_a_long_stream_of_lines_arrives_in_full(create_bus):
    bus = create_bus("--queue-size", "32K", "--backlog-limit", "4K")
    text = lines([b"%d" % n for n in range(50000)])
    listener = bus.start("listen", "a", "--raw", "--count=50000")
    bus.publish("a", text, "--lines")
    assert listener.wait() == 0
    assert not difference(listener.out, text.splitlines(keepends=True))


def test_a_batch_is_published_whole_or_not_at_all(bus):
    listener = bus.listen("a")
    assert_ctl_refuses(1, "nothing was published.*--max-batch", "publish", bus.path, "a", "--batch",
                       stdin=lines([b"x" * 60000] * 40))
    bus.publish("a", b"1\n2\n", "--batch")
    first, second = listener.next(), listener.next()
    assert [first.payload, first.last, second.payload, second.last, second.position] == [
        b"1", False, b"2", True, first.position]


@pytest.mark.parametrize("size", [65537, 500000])
def test_an_oversized_payload_is_refused_with_the_limit_and_the_line(bus, size):
    assert_ctl_refuses(1, "nothing was published.*65536", "publish", bus.path, "a",
                       stdin=b"x" * size)
    assert_ctl_refuses(1, "line 3 and what follows", "publish", bus.path, "a", "--lines",
                       stdin=b"1\n\n" + b"x" * size + b"\n4\n")


def test_a_stalled_subscriber_is_named_and_a_dead_one_is_reaped(bus):
    listener = bus.listen("a", "--name", "sleeper")
    listener.pause()
    flood = lines([b"x" * 60000] * 200)
    assert_ctl_refuses(1, f"'sleeper' .pid {listener.pid}", "publish", bus.path, "a", "--lines",
                       "--timeout", "0.05", stdin=flood)
    listener.kill()
    bus.publish("a", flood, "--lines")
