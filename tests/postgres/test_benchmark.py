"""The benchmark's listener accepts nothing but every update, in order."""

import pytest

from fixtures.build import built
from fixtures.buses import lines


@pytest.mark.parametrize("payloads, status, output", [
    ([b"0 1", b"7 1", b"0 2", b"end"], 0, "ready\n3\n"),
    ([b"0 1", b"0 3", b"end"], 1, "ready\n"),
    ([b"0 1", b"0 1", b"end"], 1, "ready\n"),
], ids=["whole", "loss", "repeat"])
def test_the_listener_checks_each_delivery(start, create_bus, payloads, status, output):
    program, bus = built("postgres-listener"), create_bus()
    listener = start(program, "bus", bus.path)
    listener.read_line()
    bus.publish("postgres/c0", lines(payloads), "--batch")
    assert (listener.wait(), listener.output) == (status, output)
