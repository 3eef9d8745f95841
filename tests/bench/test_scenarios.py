"""Each scenario runs for a moment, and its figures agree with one another. No time is asserted."""

import pytest

from fixtures.bench import by_contender, measure
from fixtures.build import linux_only

LATCHES = ["futex", "eventfd", "fifo", "signal", "host-signal", "signalfd"]
# Which latches there are depends on the platform, and on whether the kqueue back ends are in use.
PLATFORM_LATCHES = ["nudge-futex", "nudge-eventfd", "nudge-signalfd"]
WAYS_TO_WAIT = ["nudge", "nudge-fd", "nudge-waitset"]


def test_ratios_and_wake_calls():
    found = by_contender(measure("storm --senders 3 --runs 3", PLATFORM_LATCHES))
    always, nudge = found["kill-always"], found["nudge"]
    assert (nudge["senders"], nudge["runs"]) == (3, 3)
    assert always["wake_calls_per_send"] == 1
    assert 0 < found["nudge-handler"]["wake_calls_per_send"] <= 1
    assert nudge["wake_calls_per_send"] <= 1
    assert nudge["takes_per_second"] > 0
    for rival in ("kill-always", "kill-if-zero"):
        expected = nudge["per_second"] / found[rival]["per_second"]
        assert nudge["ratios"][rival] == pytest.approx(expected, rel=5e-4)


@linux_only
def test_roundtrip():
    names = [*WAYS_TO_WAIT, "nudge-polling", "cache-line", "futex", "eventfd", "eventfd-poll",
             "pipe", "kill", "signalfd", *(f"nudge-{latch}" for latch in LATCHES)]
    records = measure("roundtrip --contenders " + ",".join(names), PLATFORM_LATCHES)
    assert set(names) - set(PLATFORM_LATCHES) <= set(by_contender(records))
    for record in records:
        assert record["ns"] <= record["p99_ns"]
    assert {r["mode"]: r["judged_by"] for r in records} == {
        "asleep": "ns", "hot": "ns", "busy": "p99_ns"}


@linux_only
def test_a_bystander_is_judged_by_the_mean():
    polling, nudge = measure("roundtrip --mode hot --bystander --contenders nudge-polling,nudge")
    assert (nudge["bystanders"], nudge["judged_by"]) == (1, "mean_ns")
    assert nudge["ratios"]["nudge-polling"] == pytest.approx(
        nudge["mean_ns"] / polling["mean_ns"], rel=5e-4)
    assert nudge["mean_ns"] * nudge["per_second"] <= 1e9  # the rounds fit in the trial


@linux_only
def test_stream():
    records = measure("stream --subscribers 1,5 --contenders nudge")
    assert [(r["size"], r["publishers"]) for r in records[::2]] == [(64, 1), (8192, 1), (64, 8)]
    for record in records:
        assert record["per_second"] / record["sent_per_second"] == pytest.approx(
            record["subscribers"], abs=5e-5)


@linux_only
@pytest.mark.parametrize("name", WAYS_TO_WAIT)
def test_channels_in_turn(name):
    records = measure(f"stream --channels 1,10000 --subscribers 2 --contenders {name}")
    assert [(r["channels"], r["each_hears"]) for r in records] == [(1, "all"), (10000, "all")]
    for record in records:
        assert record["per_second"] == pytest.approx(2 * record["sent_per_second"])


@linux_only
@pytest.mark.parametrize("name", WAYS_TO_WAIT)
def test_one_reader_each(name):
    [record] = measure(f"stream --channels 3 --one-reader-each --publishers 2 --contenders {name}")
    assert (record["channels"], record["subscribers"], record["each_hears"]) == (3, 3, "one")
    assert record["per_second"] == record["sent_per_second"]


@linux_only
def test_loop():
    found = by_contender(measure("loop"))
    assert found["socket-alone"]["per_second"] == 0
    for record in found["nudge-fd"], found["nudge-waitset"]:
        assert record["per_second"] > 0
        assert record["ratios"]["socket-alone"] == pytest.approx(
            record["p99_ns"] / found["socket-alone"]["p99_ns"], rel=5e-4)


@linux_only
def test_stalled():
    records = measure("stalled --members 3 --size 0,100000")
    assert [(r["size"], r["stalled"], r["channels"]) for r in records
            if r["contender"] == "nudge" and r["per_second"] > 0] == [
        (0, 3, 1), (0, 3, 3), (100000, 3, 1), (100000, 3, 3)]


def test_idle():
    records = measure("idle --members 0,300 --subscriptions 100")
    assert [(r["members"], r["subscriptions"], r["idle_wakeups_per_publish"])
            for r in records if r["contender"] == "nudge"] == [(0, 1, 0), (300, 1, 0), (1, 100, 0)]


@linux_only
def test_trickle():
    records = measure("trickle --contenders futex,eventfd-poll," + ",".join(WAYS_TO_WAIT))
    assert {r["contender"]: list(r["ratios"]) for r in records if r["ratios"]} == {
        "nudge": ["futex"], "nudge-fd": ["eventfd-poll"], "nudge-waitset": ["eventfd-poll"]}


@linux_only
@pytest.mark.parametrize("name", ["nudge", "zeromq", "mqueue", "redis"])
def test_jobs(name):
    flat_out, single = measure(f"jobs --workers 3 --contenders {name}")
    assert (flat_out["mode"], flat_out["judged_by"]) == ("flat-out", "per_second")
    assert (single["workers"], single["judged_by"]) == (3, "ns")
    assert single["ns"] <= single["p99_ns"]


@linux_only
def test_the_baselines_of_jobs():
    names = ["zeromq-unacked", "mqueue-unacked", "futex"]
    assert list(by_contender(measure("jobs --workers 2 --contenders " + ",".join(names)))) == names
