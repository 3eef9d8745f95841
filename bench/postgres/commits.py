#!/usr/bin/env python3
"""Measures commits a second with no notification, with pg_notify() and with nudge.notify().

It makes a cluster of its own under $TMPDIR, with fsync on, and runs the three ways in turn. A rate
counts only if the listener heard every update, in order. docs/postgres.md has the results.
"""

import argparse
import contextlib
import os
import pwd
import re
import resource
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import IO, Any

WAYS = ["none", "pg_notify", "nudge.notify"]
ROWS = 1000  # as in listener.c
PATIENCE = 60


def run(*command: object, **options: Any) -> str:
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    if done.returncode:
        sys.exit(f"{command[0]} failed:\n{done.stderr}")
    return str(done.stdout)


def start(stack: contextlib.ExitStack, *command: object, **options: Any) -> subprocess.Popen[str]:
    child = stack.enter_context(subprocess.Popen(list(map(str, command)), text=True, **options))
    stack.callback(child.send_signal, signal.SIGINT)
    return child


def await_line(stream: IO[str] | None, pattern: str) -> re.Match[str]:
    lines = []
    for line in stream or []:
        if match := re.search(pattern, line):
            return match
        lines.append(line)
    sys.exit(f"a program ended before it said '{pattern}':\n{''.join(lines)}")


def flush_time(folder: Path) -> float:
    """The median seconds to overwrite and flush one page, as a commit does."""
    times = []
    with tempfile.TemporaryFile(dir=folder) as file:
        for _ in range(200):
            began = time.perf_counter()
            os.pwrite(file.fileno(), bytes(8192), 0)
            os.fdatasync(file.fileno())
            times.append(time.perf_counter() - began)
    return statistics.median(times)


class Cluster:
    def __init__(self, stack: contextlib.ExitStack, options: argparse.Namespace):
        self.build: Path = options.build.resolve()
        self.bin = Path(run(options.pg_config, "--bindir").strip())
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.bus = Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/dev/shm")), "bus")
        self.conninfo = f"host={self.folder} port=5432 user=postgres dbname=postgres"
        shutil.copy(self.build / "examples/postgres/pg_nudge.so", self.folder)

        # PostgreSQL refuses to run as root.
        self.owner: dict[str, Any] = {"cwd": "/"}
        if os.geteuid() == 0:
            user = pwd.getpwnam("nobody")
            self.owner |= {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
            for folder in self.folder, self.bus.parent:
                os.chown(folder, user.pw_uid, user.pw_gid)
        data = self.folder / "data"
        run(self.bin / "initdb", "-D", data, "-U", "postgres", "-A", "trust", "-E", "UTF8",
            "--locale=C", "--no-sync", **self.owner)
        settings = {
            "shared_preload_libraries": "pg_nudge", "dynamic_library_path": self.folder,
            "nudge.bus": self.bus, "listen_addresses": "", "unix_socket_directories": self.folder,
            "port": 5432, "max_connections": 20 + max(options.clients) + max(options.listeners),
            "commit_delay": options.commit_delay, "commit_siblings": 0, "autovacuum": "off",
            "log_checkpoints": "off"}
        server = start(stack, self.bin / "postgres", "-D", data,
                       *(f"--{name}={value}" for name, value in settings.items()),
                       stderr=subprocess.PIPE, **self.owner)
        await_line(server.stderr, "ready to accept connections")
        self.sql("""CREATE SCHEMA nudge; CREATE FUNCTION nudge.notify(text, text) RETURNS void
                        LANGUAGE c AS 'pg_nudge', 'pg_nudge_notify';
                    CREATE TABLE t (id int PRIMARY KEY, n int) WITH (fillfactor = 10);
                    SELECT nudge.notify('wait', 'for the gap of the start')""")

    def sql(self, text: str) -> str:
        return run(self.bin / "psql", "-XqAt", "-c", text, self.conninfo).strip()

    def listen(self, stack: contextlib.ExitStack, way: str, count: int) -> subprocess.Popen[str]:
        """With a count of 0 there is one listener for all rows, which is on the bus if it can."""
        words: list[object] = ["sql", self.conninfo, max(count, 1)]
        if way == "nudge.notify" and count == 0:
            words = ["bus", self.bus]
        elif way == "nudge.notify":
            server = start(stack, self.build / "examples/server/nudge-server", "--port", 0,
                           "--socket-dir", self.folder, "--bus", self.bus, "--existing",
                           stderr=subprocess.PIPE)
            port = await_line(server.stderr, r"listening on \S+:(\d+)")[1]
            words[1] = f"{self.conninfo} port={port}"
        listener = start(stack, self.build / "bench/postgres/postgres-listener", *words,
                         stdout=subprocess.PIPE)
        await_line(listener.stdout, "ready")
        return listener

    def measure(self, way: str, clients: int, listeners: int, seconds: int) -> float:
        self.sql(f"TRUNCATE t; INSERT INTO t SELECT generate_series(0, {ROWS - 1}), 0")
        row = f"random(0, {listeners - 1})" if listeners else ":client_id"
        channel = "'c' || id" if listeners else "'c0'"
        result = "n" if way == "none" else f"{way}({channel}, id || ' ' || n)"
        script = self.folder / "script"
        script.write_text(
            f"\\set id {row}\nUPDATE t SET n = n + 1 WHERE id = :id RETURNING {result};\n")

        with contextlib.ExitStack() as stack:
            listener = None if way == "none" else self.listen(stack, way, listeners)
            report = run(self.bin / "pgbench", "-n", "-M", "prepared", "-f", script, "-c", clients,
                         "-T", seconds, self.conninfo, timeout=seconds + PATIENCE)
            if listener:
                self.sql(f"SELECT {way}('c' || i, 'end') FROM generate_series(0, {ROWS - 1}) i")
                heard = listener.communicate(timeout=PATIENCE)[0].strip()
                updates = self.sql("SELECT sum(n) FROM t")
                if heard != updates:
                    sys.exit(f"{way}: of {updates} updates the listener heard {heard or 'not all'}")

        # A thousand backends take a while to exit, and must not do so in the next run.
        while self.sql("SELECT count(*) FROM pg_stat_activity WHERE datname IS NOT NULL") != "1":
            time.sleep(0.05)
        return float(re.findall(r"tps = ([\d.]+)", report)[0])


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build directory that has pg_nudge")
    parser.add_argument("--pg-config", default="pg_config", help="the one that it was built with")
    parser.add_argument("--clients", type=int, nargs="+", default=[1, 8, 64])
    parser.add_argument("--listeners", type=int, nargs="+", default=[0],
                        help="SQL listeners with a channel each; 0 is one listener for all rows")
    parser.add_argument("--commit-delay", type=int, default=0, metavar="MICROSECONDS",
                        help="lengthen every flush, as a slower disk would")
    parser.add_argument("--seconds", type=int, default=2, help="of each run")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    counts = [*options.clients, options.seconds, options.rounds, *filter(None, options.listeners)]
    if not all(1 <= count <= ROWS for count in counts):
        parser.error(f"counts must be from 1 to {ROWS}")
    return options


def print_row(cluster: Cluster, options: argparse.Namespace, clients: int, listeners: int) -> None:
    rates: dict[str, list[float]] = {way: [] for way in WAYS}
    for turn in range(options.rounds):
        for way in WAYS[turn % 3:] + WAYS[:turn % 3]:
            rates[way].append(cluster.measure(way, clients, listeners, options.seconds))
    cells = [f"{clients:,}", f"{listeners or 1:,}"]
    cells += [f"{statistics.median(rates[way]):,.0f}" for way in WAYS]
    for other in WAYS[:2]:
        ratios = [ours / theirs for ours, theirs in zip(rates["nudge.notify"], rates[other])]
        cells.append(f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})")
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    options = parse_options()
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("terminated"))
    with contextlib.ExitStack() as stack:
        cluster = Cluster(stack, options)
        print(f"PostgreSQL {cluster.sql('SHOW server_version')}; a flush takes",
              f"{flush_time(cluster.folder) * 1e6:.0f} us; commit_delay {options.commit_delay} us")
        print("| Clients | Listeners |", " | ".join(WAYS), "| to none | to pg_notify |")
        for listeners in options.listeners:
            for clients in options.clients:
                print_row(cluster, options, clients, listeners)


if __name__ == "__main__":
    main()
