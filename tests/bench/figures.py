"""The page's tables and charts follow from the JSON, and say where libnudge loses."""

import importlib.util
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from harness import BENCH, BenchTest, main

ROOT = Path(__file__).resolve().parents[2]


def record(contender, metric, value, ratios={}, **parameters):
    return {"contender": contender, metric: value, "judged_by": metric, "min": value * 0.9,
            "max": value * 1.1, "ratios": ratios, **parameters}


class Figures(BenchTest):
    def setUp(self):
        if not importlib.util.find_spec("matplotlib"):
            self.skipTest("matplotlib is not installed")
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.docs = Path(directory.name)
        self.page = Path(shutil.copy(ROOT / "docs/benchmarks.md", self.docs))
        self.results = self.docs / "benchmarks/results.json"
        self.results.parent.mkdir()

    def script(self, name, *arguments, status=0):
        done = subprocess.run([sys.executable, "-B", ROOT / "bench/figures" / name, "--docs",
                               self.docs, *arguments], capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr

    def test_from_measurement_to_page(self):
        build = Path(BENCH).parents[1]
        for series in ("storm-main", "roundtrip-busy"):
            self.script("measure.py", build, "--only", series, "--seconds", "0.005")
        self.script("render.py")
        page = self.page.read_text()
        self.assertRegex(page, r"signal one \| `kill-always` \| [\d.]+k? × the rate")
        self.assertIn("nudge-bench roundtrip --mode busy --seconds 0.005\n", page)
        self.assertIn("Deliveries a second: not measured.", page)
        for chart in ("storm", "busy"):
            self.assertIn(f"](benchmarks/{chart}.svg)", page)
            drawing = ElementTree.parse(self.results.with_name(f"{chart}.svg"))
            self.assertIn("nudge-futex", "".join(drawing.getroot().itertext()))

    def test_wins_and_losses(self):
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
        self.results.write_text(json.dumps({
            "machine": {"PostgreSQL": "15.2"},
            "series": {name: {"command": name, "records": series[name]} for name in series}}))
        self.script("render.py")
        page = self.page.read_text()
        for text in ("| `kill-always` | 150 × the rate |",
                     "| `kill-if-zero` | 0.5 × the rate: **the peer wins** |",
                     "| `zeromq` | not measured |",
                     "| `futex` | 1.2 × the time: **the peer wins** |",
                     "| `postgres` | 2 × the rate |",
                     "- PostgreSQL: 15.2",
                     "| 16 | 1M (20%) | 300M (20%) | 150M (20%) | skipped |",
                     "**A peer wins:** `kill-if-zero` beats `nudge` (senders: 16).",
                     "**A peer wins:** `futex` beats `nudge`."):
            self.assertIn(text, page)
        self.assertEqual(page.count("A peer wins"), 2)

    def test_bad_results_leave_the_page_alone(self):
        before = self.page.read_text()
        self.results.write_text('{"machine": {}, "series": {"storm"')
        self.assertIn("results.json: cannot read", self.script("render.py", status=1))
        self.assertEqual(self.page.read_text(), before)


if __name__ == "__main__":
    main()
