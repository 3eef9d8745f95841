"""The scenario that loads nudge-server or PostgreSQL. No time is asserted."""

import re
import shlex
import sys
from pathlib import Path

import pytest

from fixtures.bench import MOMENT, bench, measure
from fixtures.build import enabled, linux_only

pytestmark = linux_only

DECADES = ["under_10us", "under_100us", "under_1ms", "under_10ms", "under_100ms", "over_100ms"]


@pytest.fixture(autouse=True)
def libpq():
    if not enabled("libpq"):
        pytest.skip("the server scenario is not built: it needs libpq")


@pytest.fixture
def load_faulty_server(folder):
    """load_faulty_server(FAULT, STATUS) runs the benchmark on faulty_server.py."""
    server = folder / "server"
    command = [sys.executable, str(Path(__file__).with_name("faulty_server.py"))]
    server.write_text(f"#!/bin/sh\nexec {shlex.join(command)}\n")
    server.chmod(0o755)
    return lambda fault, status: bench("server", "--contenders", "nudge", "--server", server,
                                       "--batch", "3", *MOMENT, env={"FAULT": fault}, status=status)


def measure_server(contenders):
    records = measure("server --channels 3 --listeners 2 --notifiers 2 --batch 5 "
                      f"--sleep 0.001 --sleep-exp 2 --contenders {contenders}")
    assert len(records) == len(contenders.split(","))
    for record in records:
        assert record["received_per_second"] / record["per_second"] == pytest.approx(2, abs=5e-5)
        received = sum(record[decade] for decade in DECADES)
        assert received >= 3 * 2 * 2 * 5
        assert received % (2 * 5) == 0
    return records


def test_both_worker_modes():
    for record in measure_server("nudge,nudge-per-connection"):
        assert "necessary_wakeups" in record


def test_the_cost_of_tls():
    assert "nudge" in measure_server("nudge,nudge-tls")[1]["ratios"]


def test_bars():
    measure("server --contenders nudge")
    done = bench("server", "--contenders", "nudge", "--duration", "0.02", "--runs", "1")
    assert re.search(r"(?s)under 0.01 ms.*#.*over 100 ms.*already_ahead", done.output)


def test_coalescing_on_and_off():
    if enabled("kqueue"):
        pytest.skip("the kqueue back ends have no signalfd")
    records = measure_server("nudge-uncoalesced,nudge-coalesced")
    assert "nudge-uncoalesced" in records[1]["ratios"]


def test_a_real_postgresql():
    assert "necessary_wakeups" not in measure_server("postgres")[0]


def test_a_directory_without_postgresql():
    done = bench("server", "--postgres", "/no/such", *MOMENT, status=2)
    assert "/no/such/initdb: No such file" in done.log


def test_a_faultless_stand_in_passes(load_faulty_server):
    assert "skipped" not in load_faulty_server("none", 0).output


@pytest.mark.parametrize("fault", ["lose", "repeat", "misroute", "cut"])
def test_a_faulty_server_fails(load_faulty_server, fault):
    done = load_faulty_server(fault, 1)
    assert re.search("nudge +FAILED", done.output)
    assert "out of turn" in done.log
