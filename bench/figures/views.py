"""Which records and metrics each table and chart of the page shows."""

from collections.abc import Callable
from dataclasses import dataclass, field
from operator import itemgetter

from results import Record, Results


@dataclass
class View:
    """With one metric, a column for each contender; with more, a column for each metric."""

    title: str
    series: str
    metrics: dict[str, str]  # the key and the heading of each
    row_heading: str = "Contender"
    row: Callable[[Record], str | int] = itemgetter("contender")
    where: Record = field(default_factory=dict)
    chart: str | None = None  # "lines" over rows that are numbers, or "bars"

    def rows(self, results: Results) -> dict[str | int, list[Record]]:
        rows: dict[str | int, list[Record]] = {}
        for record in results.select(self.series, self.where):
            rows.setdefault(self.row(record), []).append(record)
        numeric = all(isinstance(label, int) for label in rows)
        return dict(sorted(rows.items())) if numeric else rows

    def contenders(self, results: Results) -> list[str]:
        return list(dict.fromkeys(r["contender"] for r in results.select(self.series, self.where)))


@dataclass
class Headline:
    """A row of the summary that opens the page: a libnudge contender beside one of its rivals."""

    work: str
    series: str
    where: Record
    rival: str
    ours: str = "nudge"


def count_of(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def stream_row(record: Record) -> str:
    return f"{record['size']:,} bytes, {record['publishers']} to {record['subscribers']}"


def server_row(record: Record) -> str:
    row = f"{record['notifiers']} to {record['listeners']}"
    return row if record["channels"] == 1 else f"{record['channels']:,} channels, each {row}"


def idle_row(record: Record) -> str:
    if record["channels"] == 1:
        return count_of(record["members"], "member")
    return "1 member with " + count_of(record["subscriptions"], "subscription")


def stalled_row(record: Record) -> str:
    return f"{record['size']:,} bytes, on {count_of(record['channels'], 'channel')}"


def roundtrip(mode: str, title: str) -> View:
    return View(title, "roundtrip", {"ns": "Median", "p99_ns": "p99"}, where={"mode": mode},
                chart="bars")


DECADES = {"under_10us": "< 0.01 ms", "under_100us": "to 0.1 ms", "under_1ms": "to 1 ms",
           "under_10ms": "to 10 ms", "under_100ms": "to 100 ms", "over_100ms": "longer"}
COUNTERS = ["necessary_wakeups", "unnecessary_wakeups", "signaled_needed", "signaled_uncertain",
            "avoided_wakeups", "already_advancing", "already_ahead"]

VIEWS = {
    "storm": View("Sends a second to one receiver", "storm", {"per_second": ""}, "Senders",
                  itemgetter("senders"), chart="lines"),
    "storm-wakes": View("With 16 senders", "storm",
                        {"wake_calls_per_send": "Wake calls per send",
                         "takes_per_second": "Takes a second"}, where={"senders": 16}),
    "asleep": roundtrip("asleep", "Round trip, asleep"),
    "hot": roundtrip("hot", "Round trip, hot"),
    "busy": roundtrip("busy", "Round trip, with a busy loop on every core"),
    "bystander": View("Round trip, hot, beside a process that wakes each millisecond", "bystander",
                      {"ns": "Median", "mean_ns": "Mean", "p99_ns": "p99"}),
    "trickle": View("One message a millisecond", "trickle",
                    {"ns": "Receiver's CPU time per message", "per_second": "Messages a second"}),
    "stream": View("Deliveries a second", "stream", {"per_second": ""},
                   "Publishers to subscribers", stream_row, chart="bars"),
    "channels": View("Deliveries a second to one subscriber", "channels", {"per_second": ""},
                     "Channels in turn", itemgetter("channels"), chart="lines"),
    "readers": View("Deliveries a second, with one reader on each channel", "readers",
                    {"per_second": ""}, "Channels", itemgetter("channels")),
    "loop": View("A socket's round trip, in a loop that also carries a hot stream", "loop",
                 {"ns": "Median", "p99_ns": "p99", "per_second": "Deliveries a second"}),
    "stalled": View("Deliveries a second between a pair, beside 250 stalled members", "stalled",
                    {"per_second": ""}, "Messages, and the stalled members' channels", stalled_row),
    "idle": View("Time per publish", "idle", {"ns": ""}, "Idle", idle_row, chart="bars"),
    "idle-wakes": View("Wake-ups per publish", "idle",
                       {"wake_calls_per_publish": "Wake calls",
                        "idle_wakeups_per_publish": "Idle members woken"},
                       "Idle", idle_row, {"contender": "nudge"}),
    "server": View("Notifications sent a second", "server", {"per_second": ""},
                   "Notifiers to listeners", server_row, chart="bars"),
    "server-latency": View("Median time from NOTIFY to the listener", "server", {"ns": ""},
                           "Notifiers to listeners", server_row),
    "coalescing": View("Notifications a second to one listener", "coalescing", {"per_second": ""},
                       "Notifiers", itemgetter("notifiers"), chart="lines"),
    "tls": View("Notifications sent a second", "tls", {"per_second": ""},
                "Notifiers to listeners", server_row),
    "decades": View("Notifications by latency", "latency", DECADES),
    "counters": View("Wake-up counters", "latency",
                     {key: key.replace("_", " ") for key in COUNTERS}),
}

SMALL_TO_TEN = {"size": 64, "publishers": 1, "subscribers": 10}
HEADLINES = [
    Headline("16 processes signal one", "storm", {"senders": 16}, "kill-always"),
    Headline("16 processes signal one", "storm", {"senders": 16}, "kill-if-zero"),
    Headline("64-byte messages to 10 processes", "stream", SMALL_TO_TEN, "zeromq"),
    Headline("64-byte messages to 10 processes", "stream", SMALL_TO_TEN, "iceoryx-polling"),
    Headline("64-byte messages to 10 processes", "stream", SMALL_TO_TEN, "aeron"),
    Headline("64-byte messages to 10 event loops", "stream", SMALL_TO_TEN, "zeromq", "nudge-fd"),
    Headline("10 channels, with one reader each", "readers", {"channels": 10}, "aeron"),
    Headline("8 KiB messages to 10 processes", "stream", SMALL_TO_TEN | {"size": 8192}, "aeron"),
    Headline("8 KiB messages to 10 processes", "stream", SMALL_TO_TEN | {"size": 8192},
             "iceoryx-polling"),
    Headline("A round trip, hot", "roundtrip", {"mode": "hot"}, "iceoryx-polling"),
    Headline("A round trip, asleep", "roundtrip", {"mode": "asleep"}, "futex"),
    Headline("The receiver's CPU, at a message a millisecond", "trickle", {}, "futex"),
    Headline("A publish beside 1,000 idle members", "idle", {"members": 1000}, "nudge-alone"),
    Headline("A stream beside 250 stalled members", "stalled", {"size": 64, "channels": 250},
             "nudge-alone"),
    Headline("NOTIFY from one client to one", "server",
             {"channels": 1, "notifiers": 1, "listeners": 1}, "postgres"),
    Headline("NOTIFY on 1,000 channels", "server", {"channels": 1000}, "postgres"),
]
