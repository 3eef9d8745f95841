"""The page's tables, in Markdown."""

from results import Record, Results, format_value, is_time
from views import HEADLINES, Headline, View


def table(headings: list[str], rows: list[list[str]], align: str = "--:") -> str:
    rule = ["---"] + [align] * (len(headings) - 1)
    return "\n".join("| " + " | ".join(cells) + " |" for cells in [headings, rule, *rows])


def cell(record: Record | None, metric: str) -> str:
    """A figure, with its spread if the contest is judged by it."""
    if record is None:
        return ""
    if metric not in record:
        return "**failed**" if "failed" in record else "skipped" if "skipped" in record else "–"
    text = format_value(record[metric], metric)
    if metric == record["judged_by"] and record[metric]:
        text += f" ({(record['max'] - record['min']) / record[metric]:.0%})"
    return text


def peers_ahead(record: Record, row: list[Record], metric: str) -> list[str]:
    """Those of the rivals of a libnudge contender that did better, by `metric`."""
    if not record["contender"].startswith("nudge") or metric not in record:
        return []
    sign = -1 if is_time(metric) else 1
    return [rival["contender"] for rival in row
            if rival["contender"] in record["ratios"] and not rival["contender"].startswith("nudge")
            and sign * rival[metric] > sign * record[metric]]


def losses_by_row(view: View, results: Results) -> list[str]:
    """Where a peer wins, in a table with a column for each contender."""
    [metric] = view.metrics
    lost: dict[str, list[str]] = {}
    for label, row in view.rows(results).items():
        for record in row:
            for peer in peers_ahead(record, row, metric):
                lost.setdefault(f"`{peer}` beats `{record['contender']}`", []).append(str(label))
    return [f"{who} ({view.row_heading.lower()}: {' / '.join(rows)})" for who, rows in lost.items()]


def losses_by_peer(view: View, results: Results) -> list[str]:
    """Where a peer wins, in a table with a row for each contender."""
    records = results.select(view.series, view.where)
    beaten: dict[str, list[str]] = {}
    for record in records:
        if record.get("judged_by") in view.metrics:
            for peer in peers_ahead(record, records, record["judged_by"]):
                beaten.setdefault(peer, []).append(f"`{record['contender']}`")
    return [f"`{peer}` beats {', '.join(ours)}" for peer, ours in beaten.items()]


def view_table(view: View, results: Results) -> str:
    rows = []
    if len(view.metrics) == 1:
        [metric] = view.metrics
        columns = view.contenders(results)
        for label, records in view.rows(results).items():
            by_name = {record["contender"]: record for record in records}
            rows.append([str(label), *(cell(by_name.get(name), metric) for name in columns)])
        losses = losses_by_row(view, results)
    else:
        columns = list(view.metrics.values())
        for label, records in view.rows(results).items():
            rows.append([str(label), *(cell(records[0], metric) for metric in view.metrics)])
        losses = losses_by_peer(view, results)
    text = f"{view.title}:\n\n" + table([view.row_heading, *columns], rows)
    return text + (f"\n\n**A peer wins:** {'; '.join(losses)}." if losses else "")


def headline_result(headline: Headline, results: Results) -> str:
    records = results.select(headline.series, headline.where)
    for record in records:
        if record["contender"] == headline.ours and headline.rival in record.get("ratios", {}):
            metric = record["judged_by"]
            text = (f"{format_value(record['ratios'][headline.rival], 'ratio')} × the "
                    + ("time" if is_time(metric) else "rate"))
            lost = headline.rival in peers_ahead(record, records, metric)
            return f"{text}: **the peer wins**" if lost else text
    return "not measured"


def summary_table(results: Results) -> str:
    rows = [[headline.work, f"`{headline.rival}`", headline_result(headline, results)]
            for headline in HEADLINES]
    return table(["Work", "Beside", "libnudge"], rows, "---")


def machine_table(results: Results) -> str:
    return "\n".join(f"- {name}: {value}" for name, value in results.machine.items())


def commands(results: Results) -> str:
    return "\n".join(["```sh", *(series.command for series in results.series.values()), "```"])
