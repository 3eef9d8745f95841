"""Prints the table of docs/bridge.md: each engine with and without the bridge, in turns.

Run it with `meson compile -C build measure-bridge`.
"""

import contextlib
import statistics
import sys

import pytest

from fixtures.bridges import Bridge
from fixtures.build import built
from fixtures.buses import Bus
from fixtures.nats import Nats
from fixtures.postgres import Postgres
from fixtures.processes import run


def compare(engine: str, direct: tuple[str, str], bridged: tuple[str, str], thousands: int,
            rounds: int) -> None:
    runs = [[run(built("meter"), *ends, thousands).stdout.split()
             for ends in (direct, bridged)] for _ in range(rounds)]
    (base, base_tail, base_rate), (median, tail, rate) = (
        [statistics.median(map(float, figures)) for figures in zip(*side)] for side in zip(*runs))
    print(f"| {engine}, direct | {base_rate:,.0f} | 1 | {base:.0f} µs | {base_tail:.0f} µs | |")
    print(f"| {engine}, bridged | {rate:,.0f} | {rate / base_rate:.2f} | {median:.0f} µs "
          f"| {tail:.0f} µs | {median - base:+.0f} µs |", flush=True)


def print_table(quick: bool) -> None:
    rounds = 1 if quick else 3
    print("| Path | Messages/s | Ratio | Median latency | 99th percentile | Added latency |")
    print("|---|---|---|---|---|---|")
    with contextlib.ExitStack() as stack:
        url, near, far = Nats(stack).url, Bus(stack), Bus(stack)
        for bus in near, far:
            Bridge(bus, "--nats", url, "--channel", "meter")
        compare("NATS", (f"nats:{url}",) * 2, (f"bus:{near.path}", f"bus:{far.path}"),
                2 if quick else 500, rounds)
    with contextlib.ExitStack() as stack:
        postgres, bus = Postgres(stack), Bus(stack)
        # The bridge has a database of its own, or it would also listen during the direct runs.
        plain = postgres.conninfo()
        fed = plain + " dbname=template1"
        Bridge(bus, "--postgres", fed, "--channel", "meter")
        compare("PostgreSQL", (f"postgres:{plain}",) * 2, (f"postgres:{fed}", f"bus:{bus.path}"),
                2 if quick else 100, rounds)


if __name__ == "__main__":
    try:
        print_table(quick=False)
    except pytest.skip.Exception as missing:
        sys.exit(f"cannot measure: {missing}")
