"""Readiness and socket activation, with the test in the place of systemd."""

import os
import signal
import socket
import subprocess
import sys

import pytest

from fixtures.build import ROOT, built, enabled, installed
from fixtures.network import HOST
from fixtures.processes import run
from fixtures.server import server_command
from fixtures.unix import assert_takes_no_fds
from fixtures.users import STRANGER, acting_as, root_only
from fixtures.waiting import PATIENCE
from fixtures.wire import Client, refused, startup

# Moves the fds that its first argument lists to 3 and up, and becomes the rest.
ACTIVATE = """
import fcntl, os, sys
fds = [fcntl.fcntl(int(fd), fcntl.F_DUPFD_CLOEXEC, 100) for fd in sys.argv[1].split(",")]
for number, fd in enumerate(fds, 3):
    os.dup2(fd, number)
os.environ.update(LISTEN_FDS=str(len(fds)), LISTEN_PID=str(os.getpid()))
os.execv(sys.argv[2], sys.argv[2:])
"""

# The same with a socket at every address, for a network namespace that has none.
LISTEN_EVERYWHERE = """
import socket, sys
everywhere = socket.create_server(("0.0.0.0", 5433))
sys.argv.insert(1, str(everywhere.fileno()))
""" + ACTIVATE


@pytest.fixture(autouse=True)
def needs_libsystemd():
    if not enabled("libsystemd"):
        pytest.skip("the server was built without libsystemd")


@pytest.fixture
def activate(start):
    def start_with(*sockets):
        fds = [each.fileno() for each in sockets]
        return start(sys.executable, "-c", ACTIVATE, ",".join(map(str, fds)),
                     *server_command("--workers", 1), pass_fds=fds, stop_signal=signal.SIGTERM)
    return start_with


@pytest.fixture
def tcp(stack):
    return stack.enter_context(socket.create_server((HOST, 0)))


def test_it_says_when_it_is_ready_reloading_and_stopping(stack, start, folder):
    manager = stack.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
    manager.bind(f"{folder}/notify")
    manager.settimeout(PATIENCE)
    server = start(*server_command("--workers", 2, "--socket-dir", folder),
                   env=os.environ | {"NOTIFY_SOCKET": f"{folder}/notify"})
    assert manager.recv(100) == b"READY=1"
    path, = folder.glob(".s.PGSQL.*")
    Client(stack, str(path)).start()
    server.child.send_signal(signal.SIGHUP)
    assert manager.recv(100).startswith(b"RELOADING=1\nMONOTONIC_USEC=")
    assert manager.recv(100) == b"READY=1"
    assert server.stop() == 0
    assert manager.recv(100) == b"STOPPING=1"


def test_it_serves_the_sockets_that_it_is_passed_across_a_restart(stack, activate, tcp, folder):
    path = f"{folder}/socket"
    unix = stack.enter_context(socket.create_server(path, family=socket.AF_UNIX))
    for _ in range(2):
        early = Client(stack, tcp.getsockname())
        early.send(startup())
        server = activate(tcp, unix)
        early.finish()
        early.run("LISTEN c")
        Client(stack, path).start().run("NOTIFY c, 'passed'")
        assert early.hear(1) == ["passed"]
        assert server.stop() == 0
        assert server.logged(r"listening on .*:(\d+)") == [str(tcp.getsockname()[1])]


@root_only
def test_another_user_is_refused_on_a_passed_socket(stack, activate, tcp):
    activate(tcp)
    with acting_as(STRANGER):
        stranger = Client(stack, tcp.getsockname())
    with refused("28000", "--allow-user"):
        stranger.start()


def test_a_passed_unix_socket_takes_no_fds(stack, activate, folder):
    path = f"{folder}/socket"
    server = activate(stack.enter_context(socket.create_server(path, family=socket.AF_UNIX)))
    server.wait_for_log("accepting clients")
    assert_takes_no_fds(Client(stack, path))


@pytest.mark.parametrize("options", [[], ["--private-network"]], ids=["refused", "private"])
def test_a_passed_socket_beyond_loopback_is_held_to_the_rules(start, options):
    isolated = [installed("unshare"), "--map-root-user", "--net"]
    if subprocess.run([*isolated, "true"], capture_output=True).returncode:
        pytest.skip("cannot make a network namespace")
    server = start(*isolated, sys.executable, "-c", LISTEN_EVERYWHERE,
                   *server_command("--workers", 1, *options), stop_signal=signal.SIGTERM)
    if options:
        server.wait_for_log(r"listening on 0\.0\.0\.0:5433")
    else:
        assert server.wait() == 1
        assert server.logged("not a loopback address.*--auth-file")


@pytest.mark.parametrize("kind", [socket.SOCK_STREAM, socket.SOCK_DGRAM], ids=["idle", "datagram"])
def test_a_socket_that_does_not_listen_is_refused(stack, activate, kind):
    server = activate(stack.enter_context(socket.socket(type=kind)))
    assert server.wait() == 1
    assert server.logged("fd 3 is not a listening stream socket")


def test_the_sample_units_are_valid(folder):
    for unit in ROOT.glob("examples/server/nudge-server.*"):
        text = unit.read_text().replace("/usr/local/bin/nudge-server", f'"{built("nudge-server")}"')
        (folder / unit.name).write_text(text)
    units = sorted(folder.iterdir())
    assert len(units) == 2
    assert "nudge-server" not in run(installed("systemd-analyze"), "verify", "--man=no", *units).log
