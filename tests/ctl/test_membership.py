"""A listener or publisher that keeps running, as a member of its bus."""

import re
import signal

from fixtures.buses import evict


def test_members_hold_no_barrier_and_leave_on_a_signal(bus):
    listener, publisher = bus.listen("a"), bus.start_publisher("a")
    publisher.write(b"at once\n")
    assert listener.next().payload == b"at once"
    bus.peer("barrier", 1)
    for process in listener, publisher:
        assert process.stop(signal.SIGTERM) == -signal.SIGTERM
    assert bus.show("members") == []


def test_a_member_that_is_taken_for_dead_says_so_once_and_fails(bus):
    listener, publisher = bus.listen("a"), bus.start_publisher("a")
    publisher.write(b"joined\n")
    listener.next()
    for process in listener, publisher:
        evict(bus.path, process.pid)
        assert process.wait_for_exit() == 1
        assert re.search("^(.*listening.*\n)?nudgectl: cannot .*slot.*\n$", process.log)
