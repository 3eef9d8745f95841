#!/usr/bin/python3
"""Measure everything that docs/benchmarks.md shows, and write it to one JSON file.

Run it while nothing else does. It takes up to twenty minutes on two processors.
"""

import argparse
import json
import os
import platform
import re
import subprocess
import sys
import time
from pathlib import Path

from results import DOCS, RESULTS, Results, Series

ON_CHANNELS = "zeromq,aeron,nudge,nudge-fd,nudge-waitset"  # iceoryx is measured on one only

# The name and the arguments of each series. Views select series by the start of their names.
# The last argument is always the length of a measurement, which --seconds replaces.
PLAN = {
    "storm-main": "storm --senders 1,16 --seconds 0.6",
    "storm-others": "storm --senders 2,4,8,32,64,128 --seconds 0.25",
    "roundtrip-quiet": "roundtrip --mode asleep,hot --runs 5 --seconds 0.15",
    "roundtrip-busy": "roundtrip --mode busy --seconds 1",
    "bystander": "roundtrip --mode hot --bystander --cpus any --contenders "
                 "cache-line,aeron,nudge-polling,nudge --runs 7 --seconds 0.3",
    "trickle": "trickle --runs 5 --seconds 0.6",
    "stream": "stream --subscribers 1,10,50 --runs 5 --seconds 0.2",
    "channels-few": f"stream --channels 1,100 --contenders {ON_CHANNELS} --runs 7 --seconds 0.2",
    # Aeron takes some 20 s to set up each trial of so many.
    "channels-many": "stream --channels 10000 --contenders zeromq,nudge,nudge-fd,nudge-waitset "
                     "--runs 7 --seconds 0.2",
    "readers": f"stream --channels 10 --one-reader-each --contenders {ON_CHANNELS} "
               "--runs 7 --seconds 0.2",
    "loop": "loop --runs 5 --seconds 1",
    "stalled": "stalled --members 250 --size 64,1048576 --runs 11 --seconds 0.25",
    "idle": "idle --seconds 0.25",
    "server-few": "server --preset 2 --duration 1",
    "server-listeners": "server --channels 100 --listeners 10 --duration 1",
    "server-channels": "server --channels 1000 --duration 2",
    "latency": "server --preset 4 --duration 1",
    "coalescing": "server --preset 1 --contenders nudge-uncoalesced,nudge-coalesced --duration 0.4",
    "tls-few": "server --preset 2 --contenders nudge,nudge-tls --duration 1",
    "tls-channels": "server --channels 1000 --contenders nudge,nudge-tls --duration 2",
}


def output_of(*command: str | Path) -> str:
    try:
        return subprocess.run(command, capture_output=True, text=True).stdout.strip()
    except OSError:
        return ""


def processor_ticks() -> tuple[int, int]:
    """How many ticks the processors have been idle since boot, and how many have passed."""
    ticks = [int(word) for word in Path("/proc/stat").read_text().split()[1:9]]
    return ticks[3] + ticks[4], sum(ticks)


def idle_share() -> float:
    idle_before, all_before = processor_ticks()
    time.sleep(1)
    idle_after, all_after = processor_ticks()
    return (idle_after - idle_before) / (all_after - all_before)


def describe_machine(bench: Path, postgres: str | None) -> dict[str, str]:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    virtual = " hypervisor" in Path("/proc/cpuinfo").read_text()
    directory = Path(postgres or output_of("pg_config", "--bindir"))
    return {
        "Processors": f"{len(os.sched_getaffinity(0))} × {model[1] if model else 'unknown'}"
                      + (", in a virtual machine" if virtual else ""),
        "System": f"Linux {platform.release().split('-')[0]} on {platform.machine()}",
        "Idle before the start": f"{idle_share():.0%}",
        "Libraries": output_of(bench, "--version"),
        "PostgreSQL": output_of(directory / "postgres", "--version").split(") ", 1)[-1] or "none",
    }


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a Meson build directory, compiled")
    parser.add_argument("--postgres", metavar="BINDIR", help="passed on to nudge-bench server")
    parser.add_argument("--docs", type=Path, default=DOCS, help=f"where to write {RESULTS}")
    parser.add_argument("--only", metavar="PREFIX", nargs="+",
                        help="measure these again and keep the rest: " + ", ".join(PLAN))
    parser.add_argument("--seconds", help="the length of every measurement, in place of the plan's")
    arguments = parser.parse_args()
    for prefix in arguments.only or []:
        if not any(name.startswith(prefix) for name in PLAN):
            parser.error(f"no series starts with {prefix!r}")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    bench = arguments.build / "bench/nudge-bench"
    if not bench.is_file():
        sys.exit(f"{bench} is missing: run `meson compile -C {arguments.build}`")
    path = arguments.docs / RESULTS
    results = Results.load(path) if arguments.only and path.exists() else Results()
    names = [name for name in PLAN if name.startswith(tuple(arguments.only or [""]))]

    machine = describe_machine(bench, arguments.postgres)
    # The figures that are kept still come from the PostgreSQL that was used for them.
    runs_postgres = any("server" in PLAN[name] and "--contenders" not in PLAN[name]
                        for name in names)
    if "PostgreSQL" in results.machine and not runs_postgres:
        del machine["PostgreSQL"]
    results.machine |= machine
    print(f"The machine is {machine['Idle before the start']} idle.", file=sys.stderr)

    start, status = time.monotonic(), 0
    for name in names:
        words = PLAN[name].split()
        if arguments.seconds:
            words[-1] = arguments.seconds
        command = " ".join(["nudge-bench", *words])
        if arguments.postgres and words[0] == "server":
            words += ["--postgres", arguments.postgres]
        print(f"[{time.monotonic() - start:3.0f} s] {command}", file=sys.stderr)
        done = subprocess.run([bench, *words, "--json"], stdout=subprocess.PIPE, text=True)
        status = status or done.returncode
        if done.stdout:
            records = [json.loads(line) for line in done.stdout.splitlines()]
            results.series[name] = Series(command, records)
            results.save(path)
    print(f"[{time.monotonic() - start:3.0f} s] " + ("FAILED in part" if status else str(path)),
          file=sys.stderr)
    return 1 if status else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
