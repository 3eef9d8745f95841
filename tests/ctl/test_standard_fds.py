"""nudgectl with an input or output that is closed, full or gone."""

import os
import signal

import pytest

from fixtures.build import built
from fixtures.processes import run, without_fds
from fixtures.waiting import wait_until


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no /dev/full")
def test_output_that_cannot_be_written_is_an_error(bus):
    with open("/dev/full", "wb") as full:
        process = bus.start("stats", stdout=full)
    assert process.wait() == 1
    assert "cannot write" in process.log


@pytest.mark.parametrize("fd, command, rest, cause", [("1", "stats", [], "cannot write"),
                                                      ("0", "publish", ["a"], "Bad file")],
                         ids=["stdout", "stdin"])
def test_a_closed_standard_fd_is_an_error_and_leaves_the_bus_alone(bus, fd, command, rest, cause):
    assert cause in run(*without_fds(fd), built("nudgectl"), command, bus.path, *rest, status=1).log
    assert bus.show("members") == []


def test_what_prints_nothing_works_with_every_standard_fd_closed(bus, start):
    def closed(command, *words, status=0):
        run(*without_fds("012"), built("nudgectl"), command, bus.path, *words, status=status)

    closed("remove")
    closed("create")
    listener = start(*without_fds("02"), built("nudgectl"), "listen", bus.path, "a", "--raw",
                     "--count", "1")
    closed("send", "nobody", "1", status=1)
    closed("send", "--all", "1")
    # Without stderr it cannot say that it has subscribed.
    wait_until(lambda: closed("publish", "a", "heard") or listener.out, "the listener has heard")
    assert (listener.wait(), listener.out) == (0, [b"heard\n"])
    assert bus.show("members") == []


def test_a_closed_pipe_ends_a_listener_quietly(bus):
    reader, writer = os.pipe()
    listener = bus.start("listen", "a", stdout=writer)
    os.close(reader)
    os.close(writer)
    bus.publish("a", b"x")
    assert listener.wait() == -signal.SIGPIPE
    assert (len(listener.err), bus.show("members")) == (1, [])
