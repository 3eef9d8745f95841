"""The other libraries that the benchmark compares with."""

import re

import pytest

from fixtures.bench import MOMENT, bench, by_contender, measure
from fixtures.build import linux_only

pytestmark = linux_only


@pytest.mark.parametrize("names", ["zeromq", "iceoryx,iceoryx-polling"])
def test_every_scenario(names):
    for command in ("roundtrip", "stream --subscribers 3 --publishers 2 --size 8192"):
        records = measure(f"{command} --contenders {names}")
        assert set(by_contender(records)) == set(names.split(","))
    measure("trickle --contenders " + names.split(",")[0])


@pytest.mark.parametrize("name", ["zeromq", "aeron"])
def test_channels(name):
    # More subscriptions than a socket of ZeroMQ's queues by default.
    [in_turn] = measure(f"stream --channels 1500 --subscribers 2 --contenders {name}")
    assert in_turn["per_second"] == pytest.approx(2 * in_turn["sent_per_second"])
    [each] = measure(f"stream --channels 3 --one-reader-each --publishers 2 --contenders {name}")
    assert each["per_second"] == each["sent_per_second"]


def test_aeron():
    assert [r["mode"] for r in measure("roundtrip --contenders aeron")] == ["hot"]
    # The largest message that fits in one frame, the next size, and the largest of all.
    records = measure("stream --subscribers 3 --publishers 2 --size 16352,16360,65536 "
                      "--contenders aeron")
    assert [r["per_second"] / r["sent_per_second"] for r in records] == pytest.approx([3, 3, 3])


def test_aeron_is_skipped_where_it_is_missing_or_would_not_fit():
    done = bench("stream", "--channels", "65536", "--contenders", "aeron", *MOMENT)
    why = "more than 3 GiB" if "Aeron" in bench("--version").output else "not installed"
    assert re.search(f"aeron +skipped: .*{why}", done.output)


def test_iceoryx_is_skipped_without_roudi():
    done = bench("trickle", "--contenders", "iceoryx", *MOMENT, env={"PATH": "/"})
    assert re.search("iceoryx +skipped: .*not installed", done.output)
