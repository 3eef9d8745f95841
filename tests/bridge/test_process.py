"""The bridge as a process on its host, with either engine."""

import re
import sys
from typing import Callable, NamedTuple

import pytest

from fixtures.bridges import Bridge, bridge_command
from fixtures.build import built, installed
from fixtures.buses import evict
from fixtures.network import HOST
from fixtures.processes import run, without_fds
from fixtures.procfs import files_of


class Engine(NamedTuple):
    name: str
    words: list  # which link a bridge to it, with a password
    send: Callable  # sends "heard" on channel a, from afar


@pytest.fixture(params=["NATS", "PostgreSQL"])
def engine(request, start_nats, create_bus):
    if request.param == "PostgreSQL":
        postgres = request.getfixturevalue("postgres")
        words = ["--postgres", postgres.conninfo("app") + " password=hunter2", "--channel", "a"]
        return Engine(request.param, words, lambda: postgres.sql("NOTIFY a, 'heard'"))

    nats = start_nats("authorization {timeout: 60, user: app, password: hunter2}")
    words = ["--nats", f"nats://app:hunter2@{HOST}:{nats.port}", "--channel", "a"]

    def send():
        far = create_bus()
        Bridge(far, *words)
        far.publish("a", b"heard")
    return Engine(request.param, words, send)


def test_ps_shows_no_password(engine, bus):
    bridge = Bridge(bus, *engine.words)
    shown = run(installed("ps"), "-ww", "-o", "args=", "-p", bridge.pid).stdout
    assert b"nudge-bridge" in shown
    assert b"hunter" not in shown


def test_where_ps_shows_a_title_the_bridge_sets_one_without_the_password(engine, bus, start):
    bridge = start(built("nudge-bridge-titled"), "--bus", bus.path, *engine.words)
    bridge.wait_for_log("is live")
    assert bridge.err[0].decode() == f"nudge-bridge: title: {engine.name}\n"


@pytest.mark.parametrize("closed", ["012", "0", "1", "2"])
def test_it_works_with_its_standard_fds_closed_and_logs_into_nothing(engine, bus, start, closed):
    listener = bus.listen("a")
    bridge = start(*without_fds(closed), *bridge_command(bus, "--timeout", "120", *engine.words))
    listener.until(None)
    engine.send()
    listener.until(b"heard")
    if sys.platform == "linux":
        assert {files_of(bridge.pid)[int(fd)] for fd in closed} == {"/dev/null"}
    assert bridge.stop() == 0


def test_taken_for_dead_it_says_so_once_and_fails(engine, bus):
    bridge = Bridge(bus, *engine.words)
    evict(bus.path, bridge.pid)
    assert bridge.wait() == 1
    assert re.search("^.*is live\n.*cannot go on with the bus.*slot.*\n$", bridge.log)
