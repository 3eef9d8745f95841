"""Runs the small examples as a user would."""

import re
import signal

import pytest

from fixtures.build import ROOT, built
from fixtures.buses import ctl
from fixtures.processes import run

ORDERS = ["tea", "", "two words"]


@pytest.fixture
def path(folder):
    """Where an example may create its bus."""
    return folder / "bus"


def assert_first_logs(process, line):
    process.wait_for_log("\n")
    assert process.err[0].decode() == line + "\n"


def assert_orders_arrive(reader, writer):
    assert [reader.wait(), writer.wait()] == [0, 0]
    assert reader.output.splitlines() == [f"orders/new: {order}" for order in ORDERS]


def test_prefork_workers_act_before_the_barrier_passes():
    *work, last = run(built("prefork")).output.splitlines()
    assert sorted(work) == [f"worker {n} {deed}" for n in (1, 2, 3)
                            for deed in ("drops user 42", "reloads")]
    assert last == "every worker is up to date"


def test_orders_arrive_when_the_reader_starts_first(start, path):
    reader = start(built("orders-reader"), path)
    assert_first_logs(reader, "orders-reader: waiting for orders")
    assert_orders_arrive(reader, start(built("orders-writer"), path, *ORDERS))


def test_orders_arrive_when_the_writer_starts_first(start, path):
    writer = start(built("orders-writer"), path, *ORDERS)
    assert_first_logs(writer, "orders-writer: waiting for the reader")
    assert_orders_arrive(start(built("orders-reader"), path), writer)


def test_host_hears_only_committed_transactions():
    first, second, *rest = run(built("host")).output.splitlines()
    addresses = {re.fullmatch(r".* maps the memory at (\w+)", line)[1] for line in (first, second)}
    assert len(addresses) == 2
    assert rest == ["the query is cancelled", "transaction 1 of 3: accounts changed",
                    "transaction 3 of 3: accounts changed"]


def test_uv_daemons_reload_and_drop_keys_together(start, path):
    one, other = start(built("uv-daemon"), path), start(built("uv-daemon"), path)

    def assert_both_say(line):
        assert [one.read_line().decode(), other.read_line().decode()] == [line + "\n"] * 2

    assert_both_say("ready")
    for channel in ("elsewhere", "cache/user"):
        ctl("publish", path, channel, "42")
    assert_both_say("dropping 42 from cache/user")
    one.child.send_signal(signal.SIGHUP)
    assert_both_say("reloading")
    assert [one.stop(), other.stop()] == [0, 0]


def test_the_job_server_answers_every_request_though_one_kills_its_workers():
    replies = run(built("job-server"), 12, 0, 999999999989, "x", *range(100, 200)).output
    assert {"12: 2 2 3", "0: set aside after 2 crashes", "999999999989: 999999999989",
            "x: not a number of up to 15 digits", "199: 199"} < set(replies.splitlines())
    assert len(set(replies.splitlines())) == replies.count("\n") == 104
    assert (ROOT / "examples/basic/job-server.c").read_text().count("\n") < 120
