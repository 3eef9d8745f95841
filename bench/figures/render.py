#!/usr/bin/python3
"""Redraw the charts and rewrite the tables of docs/benchmarks.md from the results of measure.py.

Whatever stands between `<!-- figures: NAME -->` and `<!-- end -->` is replaced.
"""

import argparse
import re
from pathlib import Path

import charts
import tables
from results import DOCS, RESULTS, Results
from views import VIEWS

BLOCK = re.compile(r"(<!-- figures: ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)
# The blocks that are not in VIEWS.
OVERVIEWS = {"summary": tables.summary_table, "machine": tables.machine_table,
             "commands": tables.commands}


def render_block(name: str, results: Results, docs: Path) -> str:
    if name in OVERVIEWS:
        return OVERVIEWS[name](results)
    if name not in VIEWS:
        raise SystemExit(f"the page asks for figures called {name!r}, and there are none")
    view = VIEWS[name]
    if not view.rows(results):
        return f"{view.title}: not measured."
    text = tables.view_table(view, results)
    chart = RESULTS.with_name(f"{name}.svg")
    if view.chart and charts.draw(view, results, docs / chart):
        text += f"\n\n![{view.title}]({chart})"
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--docs", type=Path, default=DOCS,
                        help=f"the directory of benchmarks.md and {RESULTS}")
    docs = parser.parse_args().docs
    results = Results.load(docs / RESULTS)
    page = docs / "benchmarks.md"

    def replace(block: re.Match[str]) -> str:
        return f"{block[1]}{render_block(block[2], results, docs)}\n\n{block[3]}"

    page.write_text(BLOCK.sub(replace, page.read_text(encoding="utf-8")), encoding="utf-8")


if __name__ == "__main__":
    main()
