"""The page's charts, as SVG. Scales are logarithmic where the values are far apart."""

# Matplotlib has no type hints before version 3.8.
# mypy: disable-error-code="import"

from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from results import Record, Results, format_value, is_time
from views import View

OURS = ["#0b5cad", "#4ea3e0", "#2a9d8f"]
THEIRS = ["#d95f02", "#8c8c8c", "#e6ab02", "#a6361d"]
MARKERS = "os^DvPX"

Point = tuple[int, Record]  # the index of a row, and a record in it


def colour(name: str, names: list[str]) -> str:
    """Blues for libnudge and warm colours for the rest."""
    def is_ours(other: str) -> bool:
        return other.startswith("nudge") and not other.endswith(("-alone", "-uncoalesced"))

    palette = OURS if is_ours(name) else THEIRS
    kin = [other for other in names if is_ours(other) == is_ours(name)]
    return palette[kin.index(name) % len(palette)]


def points(view: View, results: Results, name: str, metric: str) -> list[Point]:
    return [(index, record) for index, row in enumerate(view.rows(results).values())
            for record in row if record["contender"] == name and metric in record]


def draw_lines(axes: Axes, view: View, results: Results, metric: str) -> None:
    names = view.contenders(results)
    for number, name in enumerate(names):
        found = points(view, results, name, metric)
        places = [index for index, _ in found]
        axes.plot(places, [record[metric] for _, record in found], label=name,
                  color=colour(name, names), marker=MARKERS[number % len(MARKERS)])
        axes.fill_between(places, [record["min"] for _, record in found],
                          [record["max"] for _, record in found], color=colour(name, names),
                          alpha=0.15, linewidth=0)
    labels = list(view.rows(results))
    axes.set_xticks(range(len(labels)), labels)
    axes.set_xlabel(view.row_heading)


def draw_bars(axes: Axes, view: View, results: Results, metric: str) -> None:
    names = view.contenders(results)
    grouped = len(view.metrics) == 1
    height = 0.8 / len(names) if grouped else 0.7
    for number, name in enumerate(names):
        offset = (number - (len(names) - 1) / 2) * height if grouped else 0
        found = points(view, results, name, metric)
        bars = axes.barh([index + offset for index, _ in found],
                         [record[metric] for _, record in found], height,
                         xerr=[[record[metric] - record["min"] for _, record in found],
                               [record["max"] - record[metric] for _, record in found]],
                         error_kw={"linewidth": 0.7}, label=name if grouped else None,
                         color=colour(name, names if grouped else [name]))
        axes.bar_label(bars, [format_value(record[metric], metric) for _, record in found],
                       padding=3, fontsize=8)
    labels = list(view.rows(results))
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)


def draw(view: View, results: Results, path: Path) -> bool:
    """Return whether there was anything to draw."""
    records = [r for r in results.select(view.series, view.where) if "judged_by" in r]
    if not records:
        return False
    metric = records[0]["judged_by"]
    least, most = min(r["min"] for r in records), max(r["max"] for r in records)
    far_apart = least > 0 and most > 20 * least
    limits = (least / 2, most * 2.5) if far_apart else (0, most * 1.15)
    scale = "log" if far_apart else "linear"

    lines = view.chart == "lines"
    bar_height = 0.17 if len(view.metrics) == 1 else 0.27
    figure = Figure(figsize=(8.5, 4 if lines else 1 + bar_height * len(records)),
                    layout="constrained")
    axes = figure.subplots()
    if lines:
        draw_lines(axes, view, results, metric)
        axes.set(yscale=scale, ylim=limits)
    else:
        draw_bars(axes, view, results, metric)
        axes.set(xscale=scale, xlim=limits)

    value_axis = axes.yaxis if lines else axes.xaxis
    value_axis.set_major_formatter(FuncFormatter(lambda value, _: format_value(value, metric)))
    value_axis.set_minor_formatter(NullFormatter())
    value_axis.grid(color="#dddddd")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
    notes = [view.metrics[metric].lower(), f"{'less' if is_time(metric) else 'more'} is better",
             "logarithmic" if far_apart else ""]
    figure.suptitle(f"{view.title} ({', '.join(filter(None, notes))})", fontsize=11)
    if len(view.metrics) == 1:
        axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))

    # The same figures give the same file.
    with matplotlib.rc_context({"svg.hashsalt": "nudge", "svg.fonttype": "none"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
    return True
