"""Buses that stand for the hosts around a NATS server."""
import contextlib
import itertools
from typing import Optional, Sequence

from harness import Bus, Event, Word
from servers import Bridge

SYNC = b"c/sync"
serial = itertools.count()


class Host(Bus):
    """A bus with a bridge and a listener, which are on the same channels."""

    def __init__(self, stack: contextlib.ExitStack, url: str, *options: Word,
                 channels: Sequence[Word] = ("c/",), limits: Sequence[str] = ()) -> None:
        super().__init__(stack, *limits)
        self.words = ["--nats", url, *options, "--channel", *channels]
        self.heard = self.listen("--", *channels)
        self.start()

    def start(self) -> None:
        self.bridge = Bridge(self, *self.words)

    def sync(self, *others: "Host") -> list[list[Event]]:
        """What each of the others hears before a message that this host publishes now."""
        mark = b"sync %d" % next(serial)
        self.publish(SYNC, mark)
        return [[event for event in other.heard.until(mark) if event.channel != SYNC]
                for other in others]

    def sends(self, other: "Host") -> list[Optional[bytes]]:
        """The payloads of sync(), with a run of gaps as one None."""
        found = [event.payload for event in self.sync(other)[0]]
        return [p for i, p in enumerate(found) if p is not None or found[i - 1:i] != [None]]


def settle(*hosts: Host) -> None:
    """Reads past the gaps that the start of each bridge has caused."""
    for host in hosts:
        host.sync(*hosts)
