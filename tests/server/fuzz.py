"""Run a libFuzzer target, starting from the recorded conversations.

Usage: fuzz.py sql|wire|login|users TARGET [LIBFUZZER OPTION ...]
"""

import re
import subprocess
import sys
import tempfile
from base64 import b64encode
from pathlib import Path

from conversations import FILES, encode, frame, load, sized

KEY = b64encode(bytes(32))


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


def login_seeds():
    for bound, mechanism, header in [(0, b"SCRAM-SHA-256", b"n,,"), (0, b"SCRAM-SHA-256", b"y,,"),
                                     (1, b"SCRAM-SHA-256-PLUS", b"p=tls-server-end-point,,")]:
        first = header + b"n=,r=nonce,x=y"
        yield bytes([bound]) + b"\xfe".join([
            b"\x04\xd2\x16\x2f", b"\0\3\0\0user\0u\0database\0d\0\0",
            mechanism + b"\0" + len(first).to_bytes(4, "big") + first,
            b"c=%b,r=\xfd,x=y,p=%b" % (b64encode(header + bytes(32 * bound)), KEY)])
    yield b"\0\x04\xd2\x16\x2e" + bytes(8)


def users_seeds():
    yield b'"a" "SCRAM-SHA-256$1:c2FsdA==$%b:%b" databases "d" "e"\r\n' % (KEY, KEY)
    yield '\ufeff; one\n\n"b""" "\u2168\u00ad\u00a0" "" # two'.encode()


def seeds(kind):
    if kind in ("login", "users"):
        yield from login_seeds() if kind == "login" else users_seeds()
        return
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
