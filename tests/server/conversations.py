"""Replays conversations against a server on 127.0.0.1, and compares with PostgreSQL's answers.

A case is one JSON line: {"name": SENTENCE, "steps": [STEP, ...]}. A step names its
connection in "on" (first use connects as postgres/postgres) and has one action:
  "query": SQL               "wait": N (notifications, while sending nothing)
  "send": [MESSAGE, ...]     see frame(); "bytewise": true sends a byte at a time
  "connect": {PARAM: VALUE}  with optional "version": [3, 2], "probe": ["gss", "ssl"]
  "open": BYTES              a new socket that sends this instead of a start-up packet
  "cancel": CONNECTION       "disconnect": "terminate" or "eof"
Replies are read up to one "ready" per query or sync, or up to the kind in "until".
"rows" may be "unordered", "counted", "ignored" or "pids". Notifications may trail the
replies unless "prompt" is true; any left over at the end fail the case. Answers are
kept in "expect" and "notified". In strings, <x*9> is nine x and <0xff00> is raw bytes.
"""

import difflib
import itertools
import json
import re
import socket
import struct
import time
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Event = list[Any]

FILES = sorted(Path(__file__).resolve().parent.glob("*.jsonl"))
PROBES = {"ssl": 80877103, "gss": 80877104}
CANCEL = 80877102
BARE = {"1": "parsed", "2": "bound", "3": "released", "n": "no data", "s": "suspended",
        "I": "empty"}
REPORTED = {"application_name", "client_encoding", "DateStyle", "integer_datetimes",
            "server_encoding", "server_version", "standard_conforming_strings", "TimeZone"}


def encode(text: str) -> bytes:
    text = re.sub(r"<(.)\*(\d+)>", lambda m: m[1] * int(m[2]), text)
    return re.sub(rb"<0x([0-9a-f]+)>", lambda m: bytes.fromhex(m[1].decode()), text.encode())


def decode(data: bytes) -> str:
    text = data.decode(errors="backslashreplace")
    return re.sub(r"(.)\1{19,}", lambda m: f"<{m[1]}*{len(m[0])}>", text)


def cstring(text: str) -> bytes:
    return encode(text) + b"\0"


def array(code: str, items: list[int]) -> bytes:
    return struct.pack(f"!h{len(items)}{code}", len(items), *items)


def sized(body: bytes) -> bytes:
    return struct.pack("!i", len(body) + 4) + body


def frame(message: list[Any]) -> bytes:
    """Build one client message. A parameter is text, null or {"binary": BYTES}."""
    match message:
        case ["query", sql]:
            return b"Q" + sized(cstring(sql))
        case ["parse", statement, sql, types]:
            return b"P" + sized(cstring(statement) + cstring(sql) + array("I", types))
        case ["bind", portal, statement, values, result_formats]:
            formats = [int(isinstance(value, dict)) for value in values]
            body = cstring(portal) + cstring(statement) + array("h", formats)
            body += struct.pack("!h", len(values))
            for value in values:
                data = encode(value["binary"] if isinstance(value, dict) else value or "")
                body += struct.pack("!i", -1 if value is None else len(data)) + data
            return b"B" + sized(body + array("h", result_formats))
        case ["describe" | "close" as verb, kind, name]:
            return encode(verb[0].upper()) + sized(encode(kind) + cstring(name))
        case ["execute", portal, limit]:
            return b"E" + sized(cstring(portal) + struct.pack("!i", limit))
        case ["sync" | "flush" as verb]:
            return (b"S" if verb == "sync" else b"H") + sized(b"")
        case ["message", kind, body]:
            return encode(kind) + sized(encode(body))
        case ["raw", data]:
            return encode(data)
    raise ValueError(f"unknown message {message}")


class Connection:
    """One client socket, turning server messages into comparable events."""

    def __init__(self, name: str, port: int, timeout: float, pids: dict[int, str]) -> None:
        self.name, self.port, self.timeout, self.pids = name, port, timeout, pids
        self.key, self.alive, self.deadline = b"", True, 0.0
        self.sock = self.dial()

    def dial(self) -> socket.socket:
        sock = socket.create_connection(("127.0.0.1", self.port), self.timeout)
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return sock

    def start(self, step: Json) -> None:
        for probe in step.get("probe", []):
            self.sock.sendall(sized(struct.pack("!i", PROBES[probe])))
            answer = self.sock.recv(1)
            if answer == probe[0].upper().encode():  # encryption on offer: retry without
                self.sock.close()
                self.sock = self.dial()
            elif answer != b"N":
                raise ValueError(f"{probe} request answered with {answer!r}")
        params = {"user": "postgres", "database": "postgres", **step["connect"]}
        body = b"".join(cstring(k) + cstring(v) for k, v in params.items() if v is not None)
        self.sock.sendall(sized(struct.pack("!hh", *step.get("version", [3, 0])) + body + b"\0"))

    def take(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            if (left := self.deadline - time.monotonic()) <= 0:
                raise TimeoutError
            self.sock.settimeout(left)
            if not (chunk := self.sock.recv(min(size - len(data), 65536))):
                raise ConnectionResetError
            data += chunk
        return data

    def receive(self, rows: str | None) -> Event:
        try:
            kind, size = struct.unpack("!ci", self.take(5))
            return self.interpret(kind.decode("latin-1"), self.take(size - 4), rows)
        except (TimeoutError, ConnectionError) as error:
            self.alive = False
            return ["timed out" if isinstance(error, TimeoutError) else "closed"]

    def interpret(self, kind: str, body: bytes, rows: str | None) -> Event:
        number = int.from_bytes(body[:4], "big")
        match kind, body.split(b"\0"):
            case _ if kind in BARE and not body:
                return [BARE[kind]]
            case "Z", [status]:
                return ["ready", decode(status)]
            case "C", [tag, b""]:
                return ["complete", decode(tag.split(b" ")[0] if rows == "ignored" else tag)]
            case "E" | "N", [*parts, b"", b""] if any(part[:1] == b"M" for part in parts):
                fields = {part[:1]: decode(part[1:]) for part in parts}
                return ["error" if kind == "E" else "notice", fields.get(b"S"), fields.get(b"C")]
            case "S", [b"server_version", value, b""] if re.match(rb"\d+\.\d+", value):
                return ["setting", "server_version", "<major.minor>"]
            case "S", [name, value, b""]:
                return ["setting", decode(name), decode(value)]
            case "A", _ if body[4:].count(b"\0") == 2 and body.endswith(b"\0"):
                channel, payload, _ = map(decode, body[4:].split(b"\0"))
                return ["notification", channel, payload, self.pids.get(number, f"pid {number}")]
            case "R", _:
                return ["authentication", number]
            case "K", _ if len(body) >= 8:
                self.key, self.pids[number] = body, self.name
                return ["key"]
            case "v", _:
                return ["negotiate", number, *map(decode, body[8:].split(b"\0")[:-1])]
            case "t", _:
                return ["parameters", *struct.unpack_from(f"!{number >> 16}I", body, 2)]
            case "T" | "D", _:
                items, rest = list[Any](), body[2:]
                for _ in range(struct.unpack_from("!h", body)[0]):
                    if kind == "T":
                        name, rest = rest.split(b"\0", 1)
                        oid, binary = struct.unpack_from("!6xI6xh", rest)
                        item, size = [decode(name), oid, "binary" if binary else "text"], 18
                    else:
                        (length,) = struct.unpack_from("!i", rest)
                        size = 4 + len(struct.unpack_from(f"{max(length, 0)}s", rest, 4)[0])
                    items.append(item if kind == "T" else self.cell(rest[:size], rows))
                    rest = rest[size:]
                if not rest:
                    return ["columns" if kind == "T" else "row", *items]
        return ["malformed", kind, body[:64].hex()]

    def cell(self, field: bytes, rows: str | None) -> str | None:
        data = field[4:]
        for pid, name in self.pids.items() if rows == "pids" else ():
            if data in (b"%d" % pid, pid.to_bytes(4, "big")):
                return f"<{'text' if data.isdigit() else 'binary'} pid of {name}>"
        if rows == "counted":
            return "<any>"
        if field[0] == 0xFF:
            return None
        return f"<0x{data.hex()}>" if re.search(rb"[\0-\x08]", data) else decode(data)

    def perform(self, step: Json, peers: dict[str, "Connection"], due: int) -> Json:
        """Run one step, waiting for `due` notifications, and return its answers."""
        messages = [["query", step["query"]]] if "query" in step else step.get("send", [])
        until, count = "ready", sum(message[0] in ("query", "sync") for message in messages)
        data = b"".join(map(frame, messages))
        self.sock.settimeout(self.timeout)
        if "connect" in step:
            self.start(step)
            count = 1
        elif "open" in step:
            data, count = encode(step["open"]), 1
        elif "cancel" in step:
            data, count = sized(struct.pack("!i", CANCEL) + peers[step["cancel"]].key), 1
        elif "disconnect" in step:
            data, count = b"X" + sized(b"") if step["disconnect"] == "terminate" else b"", 1
        if "until" in step:
            until, count = step["until"], 1
        for piece in [bytes([byte]) for byte in data] if step.get("bytewise") else [data]:
            self.sock.sendall(piece)
        if step.get("disconnect") == "eof":
            self.sock.shutdown(socket.SHUT_WR)

        self.deadline = time.monotonic() + self.timeout
        replies, notes, rows = list[Event](), list[Event](), step.get("rows")
        while self.alive and (count > 0 or len(notes) < due):
            event = self.receive(rows)
            count -= event[0] == until
            if event[0] == "notification":
                notes.append(event[1:])
            elif event[0] != "setting" or event[1] in REPORTED:
                replies.append(event)
        tidy: list[Event] = []
        for kind, group in itertools.groupby(replies, lambda event: event[0]):
            if kind == "setting" or (kind, rows) == ("row", "unordered"):
                tidy += sorted(group, key=str)
            elif (kind, rows) != ("row", "ignored"):
                tidy += group
        return {"expect": tidy, "notified": notes}


def show(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def lines(answers: Json) -> list[str]:
    return ([show(event) for event in answers.get("expect", [])]
            + [f"notified {show(note)}" for note in answers.get("notified", [])])


def load(*paths: Path) -> list[Json]:
    return [json.loads(line) for path in paths for line in path.read_bytes().splitlines()
            if line.strip()]


def replay(case: Json, port: int, timeout: float, record: bool = False) -> list[str]:
    """Play one case up to its first differing step and describe the difference.

    With `record`, the server's answers replace those in the case.
    """
    peers: dict[str, Connection] = {}
    pids: dict[int, str] = {}
    where = "start"
    try:
        for number, step in enumerate(case["steps"], 1):
            action = {k: v for k, v in step.items() if k not in ("expect", "notified")}
            where, name = f"step {number}: {show(action)}", step["on"]
            if name not in peers:
                peers[name] = Connection(name, port, timeout, pids)
                if not step.keys() & {"connect", "open", "cancel"}:
                    greeting = peers[name].perform({"connect": {}}, peers, 0)["expect"]
                    if greeting[-1] != ["ready", "I"]:
                        return [where, f"could not connect: {show(greeting)}"]
            due = 0 if record or step.get("prompt") else len(step.get("notified", []))
            answers = peers[name].perform(step, peers, step.get("wait", due))
            if record and ["timed out"] not in answers["expect"]:
                case["steps"][number - 1] = action | {k: v for k, v in answers.items() if v}
            elif lines(step) != lines(answers):
                diff = difflib.ndiff(lines(step), lines(answers))
                return [where, "(- expected, + received)", *(d for d in diff if d[0] != "?")]
        for peer in [peer for peer in peers.values() if peer.alive]:
            where = f"after the last step, on {peer.name}"
            left = lines(peer.perform({"send": [["sync"]]}, peers, 0))
            if len(left) != 1 or not left[0].startswith('["ready"'):
                return [where, "expected only an answer to Sync, received:", *left]
    except (OSError, ValueError, struct.error) as error:
        return [where, f"{type(error).__name__}: {error}"]
    finally:
        for peer in peers.values():
            peer.sock.close()
    return []
