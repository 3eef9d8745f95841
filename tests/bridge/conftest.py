"""The fixtures that only the tests of nudge-bridge use."""

import os
import sys
from functools import partial

import pytest

from fixtures.bridges import Bridge, Host, settle
from fixtures.network import Cable


@pytest.fixture
def start_host(stack):
    """start_host(URL, OPTION...) returns a new Host that is linked to this NATS server."""
    return partial(Host, stack)


@pytest.fixture
def start_hosts(start_host):
    """start_hosts(NATS, COUNT) returns hosts that have heard of one another."""
    def start(nats, count, *options, **keywords):
        hosts = [start_host(nats.url, *options, **keywords) for _ in range(count)]
        if count == 1:
            # Its own marker does not pass through the bridge, and so could overtake that gap.
            hosts[0].heard.until(None)
        settle(*hosts)
        return hosts
    return start


@pytest.fixture
def cable_to(stack):
    """cable_to(PORT) returns a Cable."""
    return partial(Cable, stack)


@pytest.fixture
def first_line(bus):
    """first_line(URL, OPTION..., VARIABLE=VALUE...) returns what a bridge to NATS logs first.
    No password of these tests, which all have "hunter" in them, may be seen."""
    def attempt(url, *options, **variables):
        bridge = Bridge(bus, "--nats", url, "--channel", "a", *options, live=False,
                        env=os.environ | variables)
        bridge.wait_for_log("\n")
        if sys.platform == "linux":
            with open(f"/proc/{bridge.pid}/cmdline") as arguments:
                assert "hunter" not in arguments.read()
        bridge.kill()
        assert "hunter" not in bridge.log
        return bridge.err[0].decode()
    return attempt
