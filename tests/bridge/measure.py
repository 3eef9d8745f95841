"""Prints the table of docs/bridge.md: each engine with and without the bridge, in turns."""
import contextlib
import os
import statistics
import sys

from harness import Bus, run
from servers import Bridge, Nats, Postgres, find


def compare(engine: str, direct: tuple[str, str], bridged: tuple[str, str], thousands: int,
            rounds: int) -> None:
    runs = [[run(os.environ["NUDGE_METER"], *ends, str(thousands)).stdout.split()
             for ends in (direct, bridged)] for _ in range(rounds)]
    (base, base_tail, base_rate), (median, tail, rate) = (
        [statistics.median(map(float, figures)) for figures in zip(*side)] for side in zip(*runs))
    print(f"| {engine}, direct | {base_rate:,.0f} | 1 | {base:.0f} µs | {base_tail:.0f} µs | |")
    print(f"| {engine}, bridged | {rate:,.0f} | {rate / base_rate:.2f} | {median:.0f} µs "
          f"| {tail:.0f} µs | {median - base:+.0f} µs |", flush=True)


def main(quick: bool) -> None:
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
    if not find("nats-server") or not find("postgres"):
        print("skipped: this needs nats-server and PostgreSQL")
        sys.exit(77)
    main("--quick" in sys.argv)
