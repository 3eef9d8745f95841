"""However the benchmark ends, it leaves no process behind."""

import ctypes
import os
import re
import signal
from pathlib import Path

import pytest

from fixtures.bench import bench_environment
from fixtures.build import built, linux_only
from fixtures.procfs import children_of
from fixtures.waiting import wait_until

pytestmark = linux_only

PR_SET_CHILD_SUBREAPER = 36
STORM = "storm --senders 3 --contenders kill-if-zero"

# A command, and how many children it has once it is running.
each_run = pytest.mark.parametrize("command, children", [
    pytest.param(STORM, 4, id="storm"),
    pytest.param("server --contenders nudge-per-connection", 3, id="nudge-server"),
    pytest.param("server --contenders postgres", 3, id="postgres"),
    pytest.param("stream --size 64 --subscribers 3 --contenders iceoryx", 5, id="iceoryx"),
    pytest.param("stream --size 64 --subscribers 3 --contenders aeron", 5, id="aeron")])


@pytest.fixture(autouse=True)
def adopt_orphans():
    """Orphans become children of this process, which can then see them, and end them."""
    prctl = ctypes.CDLL(None).prctl
    assert children_of(os.getpid()) == []
    assert prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0
    yield
    while orphans := children_of(os.getpid()):
        # They signal one another, so no pid is given up while one of them may still use it.
        for orphan in orphans:
            os.kill(orphan, signal.SIGKILL)
        for orphan in orphans:
            os.waitid(os.P_PID, orphan, os.WEXITED | os.WNOWAIT)
        for orphan in orphans:
            os.waitpid(orphan, 0)
    assert prctl(PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0) == 0


def as_in_a_terminal():
    os.setpgid(0, 0)
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.fixture
def start_bench(start, folder):
    """start_bench(COMMAND, CHILDREN) returns a benchmark that has so many children, and keeps its
    files in `folder`."""
    folder.chmod(0o755)

    def start_and_wait(command, children):
        bench = start(built("nudge-bench"), *command.split(), "--seconds", "100",
                      env=bench_environment(TMPDIR=str(folder)), preexec_fn=as_in_a_terminal,
                      stop_signal=signal.SIGTERM)
        wait_until(lambda: len(children_of(bench.pid)) >= children
                   or bench.child.poll() is not None, "the benchmark is running")
        if bench.child.returncode is not None:
            bench.wait()
            assert "skipped" in bench.output
            pytest.skip(re.search("skipped.*", bench.output)[0])
        return bench
    return start_and_wait


def aeron_homes(bench):
    """The private directory of the benchmark's media driver, if it has one."""
    commands = "".join(Path(f"/proc/{pid}/cmdline").read_text() for pid in children_of(bench.pid))
    return [Path(path).parent for path in re.findall("-Daeron.dir=([^\0]+)", commands)]


def assert_nothing_left(folder):
    assert children_of(os.getpid()) == []
    assert list(folder.iterdir()) == []


@each_run
def test_sigkill(start_bench, command, children):
    bench = start_bench(command, children)
    homes = aeron_homes(bench) if "aeron" in command else []
    assert bench.kill() == -signal.SIGKILL
    while orphans := children_of(os.getpid()):
        os.waitpid(orphans[0], 0)  # the test takes too long if one lives on
    for home in homes:
        home.rmdir()  # fails unless the driver has freed its memory


@each_run
def test_ctrl_c(start_bench, folder, command, children):
    bench = start_bench(command, children)
    os.killpg(bench.pid, signal.SIGINT)
    assert bench.wait() == -signal.SIGINT
    assert_nothing_left(folder)


def test_aerons_directory_is_private_and_removed(start_bench):
    bench = start_bench("stream --size 64 --subscribers 1 --contenders aeron", 3)
    [home] = aeron_homes(bench)
    assert home.stat().st_mode & 0o777 == 0o700
    assert bench.stop(signal.SIGTERM) == -signal.SIGTERM
    assert not home.exists()


def test_sigterm(start_bench, folder):
    assert start_bench(STORM, 4).stop(signal.SIGTERM) == -signal.SIGTERM
    assert_nothing_left(folder)


def test_a_dead_child_fails_its_contender(start_bench, folder):
    bench = start_bench(STORM, 4)
    os.kill(children_of(bench.pid)[0], signal.SIGKILL)
    assert bench.wait() == 1
    assert re.search("kill-if-zero +FAILED: a process failed", bench.output)
    assert_nothing_left(folder)
