"""The log, when whoever should read it does not."""

import os
import re
import signal
import socket
import subprocess

import pytest

from fixtures.build import linux_only
from fixtures.network import HOST
from fixtures.procfs import children_of
from fixtures.server import server_command
from fixtures.waiting import wait_until
from fixtures.wire import Client, refused

LINES = 1200  # of over 1,200 bytes each, which is more than all the buffers on their way hold


def cause_long_line(client):
    with refused("42704", "unrecognized"):
        client.start("d\0" + "\1" * 300 + "\0on")
    client.close()


def unblocked_pipe():
    ends = os.pipe()
    os.set_blocking(ends[1], False)
    return ends


def journal():
    return [end.detach() for end in socket.socketpair()]


@pytest.fixture(params=[os.pipe, unblocked_pipe, journal], ids=lambda make: make.__name__)
def unread(request, stack, start):
    """A server that has logged too much, its log, and a way to dial it."""
    ours, theirs = request.param()
    log = stack.enter_context(open(ours))
    server = start(*server_command("--workers", 1), stderr=theirs, stdout=subprocess.PIPE,
                   stop_signal=signal.SIGTERM)
    os.close(theirs)
    port = next(int(port) for line in log for port in re.findall(r"listening on .*?:(\d+)", line))
    for _ in range(LINES):
        cause_long_line(Client(stack, (HOST, port)))
    return server, log, lambda: Client(stack, (HOST, port))


def test_clients_are_served_and_every_line_is_written_or_counted(unread):
    server, log, dial = unread
    assert dial().start().run("SELECT 1") == [["1"]]
    written = lost = 0
    while written + lost < LINES:
        line = log.readline()
        assert line.count("nudge-server[") == 1
        written += "unrecognized" in line
        lost += sum(map(int, re.findall(r"lost (\d+) lines", line)))
    assert lost > 0 and written + lost == LINES
    assert server.stop() == 0
    assert log.read().endswith("stopped\n")


@pytest.mark.parametrize("unread", [os.pipe], indirect=True)
def test_it_stops_and_leaves_no_process_behind(unread):
    """stop() waits until every process has let go of the standard output."""
    assert unread[0].stop() == 0


@linux_only
def test_the_log_goes_on_without_the_logger(start_server):
    server = start_server("--workers", 1)
    logger, = set(children_of(server.pid)) - set(server.workers())
    os.kill(logger, signal.SIGKILL)
    wait_until(lambda: logger not in children_of(server.pid), "the logger is reaped")
    cause_long_line(server.dial())
    server.wait_for_log("unrecognized")


def test_a_line_that_is_too_long_keeps_both_its_ends(start_server):
    server = start_server("--bus", "/" + "\1" * 3000, may_fail=True)
    assert server.wait() == 1
    assert server.logged(r"cannot open the bus /.*\.\.\..*: .*long")


def test_a_line_names_the_client_whose_text_stays_text(start_server):
    server = start_server("--workers", 1)
    client = server.connect("SET application_name = 'mailer'", database='a"] b\n\x1b')
    client.send(b"?\0\0\0\4")
    who, = server.wait_for_log(f"disconnecting client {client.pid}: (.*)] invalid")
    assert who == (f"[host=127.0.0.1 port={client.sock.getsockname()[1]} uid={os.geteuid()} "
                   r'''user="postgres" database="a""] b\x0a\x1b" application="mailer"''')
