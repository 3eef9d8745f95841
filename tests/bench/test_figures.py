"""The page's tables and charts follow from the JSON, and say where libnudge loses."""

import json
import re
import shutil
import sys
from xml.etree import ElementTree

import pytest

from fixtures.bench import bench_environment
from fixtures.build import DIRECTORY, ROOT, linux_only
from fixtures.processes import run

pytestmark = linux_only

PAGE, RESULTS = "benchmarks.md", "benchmarks/results.json"


@pytest.fixture
def docs(folder):
    """A copy of the page, without results."""
    pytest.importorskip("matplotlib")
    shutil.copy(ROOT / "docs" / PAGE, folder)
    (folder / RESULTS).parent.mkdir()
    return folder


def script(name, docs, *arguments, status=0):
    return run(sys.executable, "-B", ROOT / "bench/figures" / name, "--docs", docs, *arguments,
               status=status, env=bench_environment())


def record(contender, metric, value, ratios={}, **parameters):
    return {"contender": contender, metric: value, "judged_by": metric, "min": value * 0.9,
            "max": value * 1.1, "ratios": ratios, **parameters}


def test_from_measurement_to_page(docs):
    for series in ("storm-main", "roundtrip-busy"):
        script("measure.py", docs, DIRECTORY, "--only", series, "--seconds", "0.005")
    script("render.py", docs)
    page = (docs / PAGE).read_text()
    assert re.search(r"signal one \| `kill-always` \| [\d.]+k? × the rate", page)
    assert "nudge-bench roundtrip --mode busy --seconds 0.005\n" in page
    assert "Deliveries a second: not measured." in page
    for chart in ("storm", "busy"):
        assert f"](benchmarks/{chart}.svg)" in page
        drawing = ElementTree.parse(docs / f"benchmarks/{chart}.svg")
        assert "nudge-futex" in "".join(drawing.getroot().itertext())


def test_event_loops_and_channels_reach_the_page(docs):
    names = ["bystander", "readers", "loop"]
    (docs / PAGE).write_text("".join(f"<!-- figures: {name} -->\n<!-- end -->\n" for name in names))
    script("measure.py", docs, DIRECTORY, "--only", *names, "--seconds", "0.005")
    script("render.py", docs)
    page = (docs / PAGE).read_text()
    assert re.search(r"\| nudge-polling \| [^|]+s \| [^|]+s \(\d+%\) \| [^|]+s \|", page)
    assert "| Channels | zeromq | aeron | nudge | nudge-fd | nudge-waitset |" in page
    assert re.search(r"\| socket-alone \| [^|]+s \| [^|]+s \(\d+%\) \| 0 \|", page)


def test_wins_and_losses(docs):
    kills = {"kill-always": 150, "kill-if-zero": 0.5}
    pair = {"channels": 1, "listeners": 1, "notifiers": 1, "sleep": 0}
    series = {
        "storm": [record("kill-always", "per_second", 1e6, senders=16),
                  record("kill-if-zero", "per_second", 300e6, senders=16),
                  record("nudge", "per_second", 150e6, kills, senders=16),
                  {"contender": "nudge-futex", "skipped": "none here", "senders": 16}],
        "trickle": [record("futex", "ns", 5000), record("nudge", "ns", 6000, {"futex": 1.2})],
        "server": [record("postgres", "per_second", 10, **pair),
                   record("nudge", "per_second", 20, {"postgres": 2}, **pair)],
    }
    (docs / RESULTS).write_text(json.dumps({
        "machine": {"PostgreSQL": "15.2"},
        "series": {name: {"command": name, "records": series[name]} for name in series}}))
    script("render.py", docs)
    page = (docs / PAGE).read_text()
    for text in ("| `kill-always` | 150 × the rate |",
                 "| `kill-if-zero` | 0.5 × the rate: **the peer wins** |",
                 "| `zeromq` | not measured |",
                 "| `futex` | 1.2 × the time: **the peer wins** |",
                 "| `postgres` | 2 × the rate |",
                 "- PostgreSQL: 15.2",
                 "| 16 | 1M (20%) | 300M (20%) | 150M (20%) | skipped |",
                 "**A peer wins:** `kill-if-zero` beats `nudge` (senders: 16).",
                 "**A peer wins:** `futex` beats `nudge`."):
        assert text in page
    assert page.count("A peer wins") == 2


def test_bad_results_leave_the_page_alone(docs):
    before = (docs / PAGE).read_text()
    (docs / RESULTS).write_text('{"machine": {}, "series": {"storm"')
    assert "results.json: cannot read" in script("render.py", docs, status=1).log
    assert (docs / PAGE).read_text() == before
