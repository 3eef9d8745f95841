"""However the benchmark ends, it leaves no process behind; and a faulty contender fails."""

import ctypes
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import BENCH, MOMENT, BenchTest, bench, main

PR_SET_CHILD_SUBREAPER = 36
STORM = "storm --senders 3 --contenders kill-if-zero"


def children_of(pid):
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            if int(path.read_text().rsplit(")", 1)[1].split()[1]) == pid:
                found.append(int(path.parent.name))
        except OSError:
            pass  # it has just ended
    return found


def as_in_a_terminal():
    os.setpgid(0, 0)
    signal.signal(signal.SIGINT, signal.SIG_DFL)


class Running(BenchTest):
    def setUp(self):
        # Orphans become children of this process, which can then see them.
        self.assertEqual(ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0), 0)
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.scratch = Path(directory.name)
        self.scratch.chmod(0o755)

    def start(self, command, children):
        process = subprocess.Popen([BENCH, *command.split(), "--seconds", "100"], text=True,
                                   env={**os.environ, "TMPDIR": str(self.scratch)},
                                   stdout=subprocess.PIPE, preexec_fn=as_in_a_terminal)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.terminate)
        while len(children_of(process.pid)) < children:
            if process.poll() is not None:
                self.assertIn("skipped", process.stdout.read())
                self.skipTest(f"cannot run here: {command}")
            time.sleep(0.01)
        return process

    def assert_nothing_left(self):
        self.assertEqual(children_of(os.getpid()), [])
        self.assertEqual(list(self.scratch.iterdir()), [])

    def check_ctrl_c(self, command, children):
        process = self.start(command, children)
        os.killpg(process.pid, signal.SIGINT)
        self.assertEqual(process.wait(), -signal.SIGINT)
        self.assert_nothing_left()

    def check_sigkill(self, command, children):
        process = self.start(command, children)
        process.kill()
        process.wait()
        while orphans := children_of(os.getpid()):
            os.waitpid(orphans[0], 0)  # the test times out if one lives on


class Endings(Running):
    def test_ctrl_c(self):
        self.check_ctrl_c(STORM, 4)

    def test_sigterm(self):
        process = self.start(STORM, 4)
        process.terminate()
        self.assertEqual(process.wait(), -signal.SIGTERM)
        self.assert_nothing_left()

    def test_sigkill(self):
        self.check_sigkill(STORM, 4)

    def test_a_dead_child_fails_its_contender(self):
        process = self.start(STORM, 4)
        os.kill(children_of(process.pid)[0], signal.SIGKILL)
        self.assertRegex(process.stdout.read(), "kill-if-zero +FAILED: a process failed")
        self.assertEqual(process.wait(), 1)
        self.assert_nothing_left()


class ServerEndings(Running):
    def test_ctrl_c(self):
        for server in ("nudge-per-connection", "postgres"):
            self.check_ctrl_c(f"server --contenders {server}", 3)

    def test_sigkill(self):
        for server in ("nudge-per-connection", "postgres"):
            self.check_sigkill(f"server --contenders {server}", 3)


class RoudiEndings(Running):
    STREAM = "stream --size 64 --subscribers 3 --contenders iceoryx"

    def test_sigkill_and_ctrl_c(self):
        self.check_sigkill(self.STREAM, 5)
        for leftover in self.scratch.iterdir():
            shutil.rmtree(leftover)
        self.check_ctrl_c(self.STREAM, 5)


class FaultyServer(Running):
    def run_with(self, fault):
        server = self.scratch / "server"
        script = Path(__file__).with_name("faulty_server.py")
        server.write_text(f"#!/bin/sh\nexec '{sys.executable}' '{script}'\n")
        server.chmod(0o755)
        done = bench("server", "--contenders", "nudge", "--server", server, "--batch", "3",
                     *MOMENT, env={**os.environ, "FAULT": fault})
        if "skipped" in done.stdout:
            self.skipTest("libpq is not installed")
        return done

    def test_only_a_faultless_one_passes(self):
        self.assertEqual(self.run_with("none").returncode, 0)
        for fault in ("lose", "repeat", "misroute", "cut"):
            done = self.run_with(fault)
            self.assertEqual(done.returncode, 1, fault)
            self.assertRegex(done.stdout, "nudge +FAILED")
            self.assertIn("out of turn", done.stderr)


if __name__ == "__main__":
    main()
