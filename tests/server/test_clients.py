"""Conversations recorded from PostgreSQL, and its real clients, in every worker mode."""

import importlib.util
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from harness import HERE, PATIENCE, Case, Server, main, postgres_tool


class Check(Case):
    def check(self, *command, **arguments):
        done = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, text=True,
                              stderr=subprocess.STDOUT, timeout=4 * PATIENCE, **arguments)
        self.assertEqual(done.returncode, 0, done.stdout)
        return done.stdout

    def replay(self, server, *options):
        self.check(sys.executable, HERE / "wirecheck", "--port", server.port, "--timeout", PATIENCE,
                   *options, HERE / "cases.jsonl", HERE / "corners.jsonl")


class Wire(Check):
    def test_one_worker(self):
        self.replay(self.start("--workers", 1))

    def test_four_workers(self):
        self.replay(self.start("--workers", 4))

    def test_a_worker_for_each_connection(self):
        self.replay(self.start("--workers", "per-connection"))

    def test_a_named_bus(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.replay(self.start("--workers", 2, "--bus", directory.name))

    def test_every_latch_that_the_build_has(self):
        lacking = set()
        for latch in "eventfd", "fifo", "signal", "host-signal", "signalfd", "kqueue":
            for mode in "3", "per-connection":
                with self.subTest(latch=latch, workers=mode):
                    server = Server("--workers", mode, "--latch", latch, "--max-connections", 50)
                    if server.port:
                        self.addCleanup(self.check_exit, server)
                        self.replay(server, "--only", "idle listener")
                    else:
                        self.assertEqual(server.process.wait(), 1)
                        self.assertTrue(server.logged(f"cannot use the {latch} latch"), server.log)
                        lacking.add(latch)
        linux, bsd = {"kqueue"}, {"eventfd", "signalfd"}
        libkqueue = bsd | {"signal", "host-signal"}
        self.assertIn(lacking, [linux, bsd, libkqueue])


class Drivers(Check):
    def test_drivers_get_their_notifications(self):
        for module in "psycopg2", "psycopg", "asyncpg":
            if not importlib.util.find_spec(module):
                raise unittest.SkipTest(f"{module} is not installed")
        for mode in "1", "4", "per-connection":
            with self.subTest(workers=mode):
                self.check(sys.executable, HERE / "clientcheck", "--bindir",
                           postgres_tool("pgbench").parent, "--port",
                           self.start("--workers", mode).port)


class Pgbench(Check):
    def test_psql_hears_only_its_channel(self):
        self.each_mode(self.overhear)

    def overhear(self, server):
        load = f"{postgres_tool('pgbench')} -n -c 100 -j 2 -T 5 -l -f - 2>&1 && echo success"
        with tempfile.TemporaryDirectory() as directory:
            output = self.check(postgres_tool("psql"), "-XAtq", "-c", "LISTEN channel_0", "-c",
                                f"\\! {load}", "-c", "SELECT 1", env=server.environment(),
                                input="NOTIFY channel_:client_id;", cwd=directory)
            sent = sum(len(re.findall("(?m)^0 ", log.read_text()))
                       for log in Path(directory).iterdir())
        self.assertRegex(output, "(?m)^success$")
        self.assertNotRegex(output, "error|aborted")
        self.assertGreater(sent, 0, output)
        self.assertEqual(re.findall(r'notification "(.*)" received', output), ["channel_0"] * sent)


if __name__ == "__main__":
    main()
