"""The server answers as PostgreSQL did in the recorded conversations."""

import contextlib
import sys

import pytest

from fixtures.build import enabled
from fixtures.processes import run, scratch_folder
from fixtures.server import Server
from fixtures.waiting import PATIENCE
from server.conversations import FILES, load, replay

CASES = load(*FILES)
SERVERS = {
    "one worker": ["--workers", "1"],
    "four workers": ["--workers", "4"],
    "a worker for each connection": ["--workers", "per-connection"],
    "a named bus": ["--workers", "2", "--bus", "{folder}"],
}


@pytest.fixture(scope="module", params=SERVERS)
def server(request):
    """One server for all the cases, so that one which leaves something behind disturbs the next."""
    with contextlib.ExitStack() as stack:
        folder = scratch_folder(stack)
        yield Server(stack, *[word.format(folder=folder) for word in SERVERS[request.param]])


def assert_replays(case, server):
    problem = "\n".join(replay(case, server.port, PATIENCE))
    assert not problem, problem


def missing_latches():
    if not enabled("kqueue"):
        return {"kqueue"}
    on_libkqueue = {"signal", "host-signal"} if sys.platform == "linux" else set()
    return {"eventfd", "signalfd"} | on_libkqueue


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_it_answers_as_postgresql_did(server, case):
    assert_replays(case, server)


@pytest.mark.parametrize("workers", ["3", "per-connection"])
@pytest.mark.parametrize("latch", ["eventfd", "fifo", "signal", "host-signal", "signalfd",
                                   "kqueue"])
def test_every_latch_that_the_build_has(start_server, latch, workers):
    missing = latch in missing_latches()
    server = start_server("--workers", workers, "--latch", latch, "--max-connections", 50,
                          may_fail=missing)
    if missing:
        assert server.wait() == 1
        assert f"cannot use the {latch} latch" in server.log
    else:
        cases = [case for case in CASES if "idle listener" in case["name"]]
        assert cases
        for case in cases:
            assert_replays(case, server)


def test_wirecheck_reports_a_difference_and_records_the_answer(start_server, folder):
    original = FILES[0].read_bytes().splitlines(keepends=True)[0]
    cases = folder / "cases.jsonl"
    cases.write_bytes(original.replace(b'["complete", "LISTEN"]', b'["complete", "WRONG"]'))
    wirecheck = [sys.executable, "-B", FILES[0].with_name("wirecheck"), "--timeout", PATIENCE,
                 "--port", start_server("--workers", 1).port, cases]
    assert '- ["complete", "WRONG"]' in run(*wirecheck, status=1).output
    run(*wirecheck, "--record")
    assert cases.read_bytes() == original
    assert run(*wirecheck).output == "1 passed, 0 failed\n"
