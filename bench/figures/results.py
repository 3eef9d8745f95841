"""The file of measurements: what measure.py writes and render.py reads."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

DOCS = Path(__file__).resolve().parents[2] / "docs"
RESULTS = Path("benchmarks/results.json")  # within the docs

Record = dict[str, Any]  # one line of `nudge-bench --json`


@dataclass
class Series:
    """One run of nudge-bench."""

    command: str
    records: list[Record]


@dataclass
class Results:
    machine: dict[str, str] = field(default_factory=dict)
    series: dict[str, Series] = field(default_factory=dict)

    @staticmethod
    def load(path: Path) -> "Results":
        try:
            data = json.loads(path.read_bytes())
            series = {name: Series(**fields) for name, fields in data["series"].items()}
            return Results(dict(data["machine"]), series)
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise SystemExit(f"{path}: cannot read the results of measure.py: {error}") from None

    def save(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".new")
        draft.write_text(json.dumps(asdict(self), indent=1) + "\n", encoding="utf-8")
        draft.replace(path)

    def select(self, prefix: str, where: Record) -> list[Record]:
        """The records with the values in `where`, from series whose names start with `prefix`."""
        return [record
                for name, series in self.series.items() if name.startswith(prefix)
                for record in series.records if where.items() <= record.items()]


def is_time(metric: str) -> bool:
    return metric in ("ns", "mean_ns", "p99_ns")


def format_value(value: float, metric: str) -> str:
    """Three significant digits, such as 12.3M or 450 ns."""
    suffixes = [" ns", " µs", " ms", " s"] if is_time(metric) else ["", "k", "M", "G"]
    while value >= 999.5 and len(suffixes) > 1:
        value /= 1000
        del suffixes[0]
    return f"{value:.3g}{suffixes[0]}"
