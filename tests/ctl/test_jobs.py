"""nudgectl put, work and queues."""

import pytest

from fixtures.buses import assert_ctl_refuses, ctl

SHOW = ["--", "sh", "-c", 'echo "$(cat) $NUDGE_JOB_TAG $NUDGE_JOB_ATTEMPTS"']


def waiting(bus):
    return {queue["name"]: queue["waiting"] for queue in bus.show("queues")}


def test_jobs_wait_for_a_worker_and_are_run_in_order(bus):
    ctl("put", bus.path, "q", "one", "--tag", "7")
    ctl("put", bus.path, "q", "--lines", stdin=b"two\r\n\nthree\n")
    ctl("put", bus.path, "q", stdin=b"four")
    assert bus.show("queues") == [
        {"name": "q", "waiting": 4, "held": 0, "capacity": 1024, "workers": 0, "idle": 0}]
    assert ctl("queues", bus.path).output.splitlines()[1].split() == "4 0 1024 0 0 q".split()
    assert ctl("work", bus.path, "q", "--count", "4", *SHOW).output.splitlines() == [
        "one 7 1", "two 0 1", "three 0 1", "four 0 1"]
    assert waiting(bus) == {"q": 0}


def test_the_job_of_a_worker_that_is_killed_goes_to_another(bus):
    ctl("put", bus.path, "q", "job")
    ctl("work", bus.path, "q", "--", "sh", "-c", 'kill -9 "$PPID"', status=-9)
    assert ctl("work", bus.path, "q", "--count", "1", *SHOW).output == "job 0 2\n"


def test_a_put_wakes_a_worker(bus):
    worker = bus.start("work", "q", "--count", "1", *SHOW)
    worker.wait_for_log("working")
    ctl("put", bus.path, "q", "job")
    assert (worker.wait(), worker.output) == (0, "job 0 1\n")


@pytest.mark.parametrize("options, fate, left", [
    ([], "set aside", {"q": 0, "q.failed": 1}), (["--drop"], "dropped", {"q": 0}),
    (["--set-aside", "bad"], "set aside", {"q": 0, "bad": 1})])
def test_a_job_that_keeps_failing_is_given_up(bus, options, fate, left):
    ctl("put", bus.path, "q", "poison\x1b")
    log = ctl("work", bus.path, "q", "--count", "1", "--attempts", "2", *options, "false").log
    assert log.count("failed with status 1") == 2
    assert f"{fate} after 2 attempts: poison\\x1b" in log
    assert waiting(bus) == left


def test_a_program_that_cannot_be_run_costs_no_job(bus):
    ctl("put", bus.path, "q", "job")
    assert "cannot run" in ctl("work", bus.path, "q", bus.path / "missing", status=1).log
    assert waiting(bus) == {"q": 1}


def test_a_timeout_fails_only_if_the_count_was_not_reached(bus):
    ctl("work", bus.path, "q", "--timeout", "0.01", "true")
    assert "0 of 2" in ctl("work", bus.path, "q", "--timeout=0", "--count=2", "true", status=1).log


def test_each_limit_is_named(create_bus):
    bus = create_bus("--queues", "1", "--queue-jobs", "2", "--max-job", "4")
    assert_ctl_refuses(1, "4 bytes.*--max-job", "put", bus.path, "q", "12345")
    assert_ctl_refuses(1, "line 3 and what follows was not put.*full", "put", bus.path, "q",
                       "--lines", "--timeout", "0", stdin=b"1\n2\n3\n")
    assert_ctl_refuses(1, "--queues", "put", bus.path, "other", "1")
    assert_ctl_refuses(2, "1 to 63 bytes", "put", bus.path, "q" * 64, "1")
    assert_ctl_refuses(2, "another queue", "work", bus.path, "q", "--set-aside", "q", "true")
    assert_ctl_refuses(2, "not both", "work", bus.path, "q", "--set-aside", "x", "--drop", "true")
    assert_ctl_refuses(2, "too long", "work", bus.path, "q" * 57, "true")
    assert "cannot set job 0 aside" in ctl("work", bus.path, "q", "false", status=1).log
    assert waiting(bus) == {"q": 2}


def test_a_bus_that_holds_jobs_is_removed_only_by_force(bus):
    ctl("put", bus.path, "q", "--lines", stdin=b"1\n2\n")
    assert_ctl_refuses(1, "2 jobs.*'q'.*--force", "remove", bus.path)
    assert "2 unfinished jobs" in ctl("remove", bus.path, "--force").log
    assert not bus.path.exists()
