"""Run a libFuzzer target, starting from the recorded conversations.

Usage: fuzz.py sql|wire TARGET [LIBFUZZER OPTION ...]
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

from conversations import FILES, encode, frame, load, sized


def conversations():
    for case in load(*FILES):
        yield [message for step in case["steps"] for message in
               ([["query", step["query"]]] if "query" in step else step.get("send", []))]


def texts(messages):
    """Each statement, and each string or parameter, which may be an array or JSON."""
    for kind, *fields in messages:
        if kind in ("query", "parse"):
            sql = fields[kind == "parse"]
            yield sql
            yield from re.findall(r"'([\[{][^']*)'", sql)
        elif kind == "bind":
            yield from (value for value in fields[2] if isinstance(value, str))


def seeds(kind):
    for messages in conversations():
        if kind == "sql":
            yield from map(encode, texts(messages))
        else:
            for start in range(0, len(messages), 8):
                yield b"\x1f" + b"".join(map(frame, messages[start:start + 12]))
    yield b"\2\0\0\0\x08\x04\xd2\x16\x2f" + sized(
        b"\0\3\0\x09user\0u\0options\0-c a.b=c\\ d --work-mem=1MB\0_pq_.x\0y\0DateStyle\0SQL\0\0")


def main():
    kind, target, *options = sys.argv[1:]
    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(seeds(kind)):
            Path(corpus, str(number)).write_bytes(seed)
        return subprocess.call([target, "-max_len=4096", "-timeout=60", "-close_fd_mask=2",
                                *options, corpus])


if __name__ == "__main__":
    sys.exit(main())
