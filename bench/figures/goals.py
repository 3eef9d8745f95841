"""The ratios that libnudge aims for, and whether the measurements reach them."""

import re
from dataclasses import dataclass

from results import Record, Results, is_time


@dataclass
class Goal:
    work: str
    series: str
    where: Record
    contender: str
    rivals: list[str]  # the best of them counts
    bound: float  # on contender / rival: at most for a time, at least for a rate
    metric: str = "per_second"

    def values(self, results: Results, contenders: list[str]) -> list[float]:
        return [record[self.metric] for record in results.select(self.series, self.where)
                if record["contender"] in contenders and self.metric in record]

    def ratio(self, results: Results) -> float | None:
        ours, theirs = self.values(results, [self.contender]), self.values(results, self.rivals)
        if not ours or len(theirs) < len(self.rivals):
            return None
        return ours[0] / (min(theirs) if is_time(self.metric) else max(theirs))

    def verdict(self, results: Results) -> str:
        ratio = self.ratio(results)
        if ratio is None:
            return "not measured"
        major = re.match(r"\d+", results.machine.get("PostgreSQL", ""))
        if "postgres" in self.rivals and not (major and int(major[0]) >= 19):
            return "needs PostgreSQL 19"
        met = ratio <= self.bound if is_time(self.metric) else ratio >= self.bound
        return "met" if met else "**missed**"


def count_of(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def storm_goals() -> list[Goal]:
    many, one = {"senders": 16}, {"senders": 1}
    return [
        Goal("Storm, 16 senders", "storm", many, "nudge", ["kill-always"], 100),
        Goal("Storm, 16 senders", "storm", many, "nudge", ["kill-if-zero"], 3),
        Goal("Storm, 16 senders: takes", "storm", many, "nudge", ["kill-if-zero"], 0.5,
             "takes_per_second"),
        Goal("Storm, 16 senders: takes in a handler", "storm", many, "nudge-handler",
             ["kill-if-zero"], 0.5, "takes_per_second"),
        Goal("Storm, 1 sender", "storm", one, "nudge", ["kill-if-zero"], 0.8),
    ]


def waiting_goals() -> list[Goal]:
    primitives = {"futex": "futex", "eventfd": "eventfd", "fifo": "pipe", "signal": "kill",
                  "host-signal": "kill", "signalfd": "signalfd"}
    return [
        *(Goal(f"Round trip asleep, {latch} latch", "roundtrip", {"mode": "asleep"},
               f"nudge-{latch}", [primitive], 1.1, "ns")
          for latch, primitive in primitives.items()),
        Goal("Round trip hot, 64 bytes", "roundtrip", {"mode": "hot"}, "nudge",
             ["iceoryx-polling"], 0.5, "ns"),
        Goal("Round trip, every core busy: p99", "roundtrip", {"mode": "busy"}, "nudge",
             ["futex"], 2, "p99_ns"),
        Goal("A message a millisecond: receiver's CPU", "trickle", {}, "nudge", ["futex"], 1.3,
             "ns"),
        Goal("Publish beside 1,000 idle members", "idle", {"members": 1000}, "nudge",
             ["nudge-alone"], 1.2, "ns"),
    ]


def stream_goals() -> list[Goal]:
    def goal(size: int, subscribers: int, rivals: list[str], bound: float) -> Goal:
        return Goal(f"Stream of {size:,} bytes to {count_of(subscribers, 'subscriber')}", "stream",
                    {"size": size, "publishers": 1, "subscribers": subscribers}, "nudge", rivals,
                    bound)

    return [
        *(goal(64, count, ["zeromq"], bound) for count, bound in [(1, 4), (10, 12), (100, 20)]),
        *(goal(size, count, ["iceoryx", "iceoryx-polling"], 1)
          for size in (64, 8192) for count in (1, 10, 100)),
    ]


def server_goals() -> list[Goal]:
    workloads = [  # channels, notifiers, listeners, and the bound for default workers
        ("1 notifier to 1", 1, 1, 1, 1),
        ("100 notifiers to 1", 1, 100, 1, 6),
        ("1 notifier to 100", 1, 1, 100, 3),
        ("100 notifiers to 100", 1, 100, 100, 12),
        ("100 channels", 100, 1, 1, 6),
        ("1,000 channels", 1000, 1, 1, 12),
    ]
    pooled, forking = [], []
    for name, channels, notifiers, listeners, bound in workloads:
        where = {"channels": channels, "notifiers": notifiers, "listeners": listeners, "sleep": 0}
        pooled.append(Goal(f"Server, {name}", "server", where, "nudge", ["postgres"], bound))
        if channels * notifiers >= 100:
            forking.append(Goal(f"Server per connection, {name}", "server", where,
                                "nudge-per-connection", ["postgres"], 2))
    return pooled + forking


GOALS = storm_goals() + waiting_goals() + stream_goals() + server_goals()
