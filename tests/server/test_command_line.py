"""Starting nudge-server, and what it says when it cannot start."""

import contextlib
import re
import signal

import pytest

from fixtures.build import built, linux_only
from fixtures.processes import run, without_fds, without_malloc_perturb
from fixtures.procfs import files_of
from fixtures.server import server_command
from fixtures.waiting import wait_until
from fixtures.wire import Client, refused


def test_help_and_version():
    server = built("nudge-server")
    assert re.search("loopback.*only its own user and root", run(server, "--help").output)
    assert re.search(r"^nudge-server \d+\.\d+\.\d+\n$", run(server, "--version").output)


@pytest.mark.parametrize("options", [
    ["--port", "65536"], ["--port", "1x"], ["--port", ""], ["--port"], ["--workers", "0"],
    ["--workers", "many"], ["--latch", "string"], ["--bus", ""], ["--notify-timeout", "nan"],
    ["--max-connections", "-1"], ["--nothing"], ["stray"]], ids=" ".join)
def test_a_wrong_option_is_named(options):
    assert options[0] in run(*server_command(*options), status=2).log


@pytest.mark.parametrize("option, value, why", [
    ("--port", "{taken}", "already in use"),
    ("--latch", "futex", "cannot use the futex latch"),
    ("--socket-dir", "{folder}/missing", "No such file"),
    pytest.param("--socket-dir", "x" * 200, "at most", id="a long --socket-dir"),
    ("--bus", "{folder}/file", "cannot open the bus")])
def test_a_failure_to_start_says_why(start_server, folder, option, value, why):
    taken = start_server("--workers", 1).port
    (folder / "file").touch()
    log = run(*server_command(option, value.format(taken=taken, folder=folder)), status=1).log
    assert why in log
    assert "listening on" not in log


@linux_only
@pytest.mark.parametrize("closed", ["012", "12", "2"])
@pytest.mark.parametrize("named", [False, True], ids=["own bus", "named bus"])
def test_it_serves_with_its_standard_fds_closed_and_logs_into_nothing(
        stack, start, folder, workers, named, closed):
    command = server_command("--socket-dir", folder, "--max-connections", "2", "--workers", workers,
                             *["--bus", folder / "bus"] * named)
    server = start(*without_fds(closed), *command, env=without_malloc_perturb(),
                   stop_signal=signal.SIGTERM)

    def dial():
        assert server.child.poll() is None
        for path in folder.glob(".s.PGSQL.*"):
            with contextlib.suppress(ConnectionRefusedError):
                return Client(stack, str(path))

    listener = wait_until(dial, "the server, which has no log, listens").start()
    sender = dial().start()
    listener.run("LISTEN c")
    with refused("53300", "too many clients"):  # which is logged
        dial().start()
    sender.run("NOTIFY c, 'heard'")
    assert listener.hear(1) == ["heard"]
    for pid in server.pid, listener.worker():
        assert {files_of(pid)[int(fd)] for fd in closed} == {"/dev/null"}
    assert server.stop() == 0
