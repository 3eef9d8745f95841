"""Runs the small examples as a user would. Usage: test_examples.py EXAMPLES NUDGECTL TEST"""
import re
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

EXAMPLES, NUDGECTL = Path(sys.argv[1]), sys.argv[2]
ORDERS = ["tea", "", "two words"]


@contextmanager
def started(name, *arguments):
    """Run an example, which must have ended well when the block ends."""
    with subprocess.Popen([EXAMPLES / name, *arguments], text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            yield process
            assert process.wait(60) == 0, process.stderr.read()
        finally:
            process.kill()


def output_of(name):
    with started(name) as process:
        return process.stdout.read().splitlines()


def expect(stream, line):
    assert (got := stream.readline()) == line + "\n", f"wanted {line!r}, got {got!r}"


def expect_orders(reader):
    assert reader.stdout.read().splitlines() == [f"orders/new: {order}" for order in ORDERS]


def prefork_workers_act_before_the_barrier_passes(_):
    *work, last = output_of("prefork")
    assert sorted(work) == [f"worker {n} {deed}" for n in (1, 2, 3)
                            for deed in ("drops user 42", "reloads")], work
    assert last == "every worker is up to date"


def orders_arrive_when_the_reader_starts_first(bus):
    with started("orders-reader", bus) as reader:
        expect(reader.stderr, "orders-reader: waiting for orders")
        with started("orders-writer", bus, *ORDERS):
            expect_orders(reader)


def orders_arrive_when_the_writer_starts_first(bus):
    with started("orders-writer", bus, *ORDERS) as writer:
        expect(writer.stderr, "orders-writer: waiting for the reader")
        with started("orders-reader", bus) as reader:
            expect_orders(reader)


def host_hears_only_committed_transactions(_):
    first, second, *rest = output_of("host")
    addresses = {re.fullmatch(r".* maps the memory at (\w+)", line)[1] for line in (first, second)}
    assert len(addresses) == 2
    assert rest == ["the query is cancelled", "transaction 1 of 3: accounts changed",
                    "transaction 3 of 3: accounts changed"], rest


def uv_daemons_reload_and_drop_keys_together(bus):
    if not (EXAMPLES / "uv-daemon").exists():
        print("uv-daemon was not built: it needs libuv")
        sys.exit(77)
    with started("uv-daemon", bus) as one, started("uv-daemon", bus) as other:
        def both_say(line):
            expect(one.stdout, line)
            expect(other.stdout, line)

        both_say("ready")
        for channel in ("elsewhere", "cache/user"):
            subprocess.run([NUDGECTL, "publish", bus, channel, "42"], check=True)
        both_say("dropping 42 from cache/user")
        one.send_signal(signal.SIGHUP)
        both_say("reloading")
        one.terminate()
        other.terminate()


with tempfile.TemporaryDirectory() as directory:
    globals()[sys.argv[3]](Path(directory, "bus"))
