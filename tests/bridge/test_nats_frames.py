"""The format on the NATS subject, as docs/bridge.md gives it, written by another program."""

import socket
import struct

from fixtures.network import HOST


def record(flags, channel, payload=b"", tag=0):
    return struct.pack(">BBIQ", flags, len(channel), len(payload), tag) + channel + payload


def frame(sequence, piece, total=None, offset=0):
    total = len(piece) if total is None else total
    return b"NDG\1" + struct.pack(">QQII", 42, sequence, total, offset) + piece


def test_the_documented_frames_are_understood_and_bad_ones_do_no_harm(stack, nats, start_hosts):
    [a] = start_hosts(nats, 1)
    client = stack.enter_context(socket.create_connection((HOST, nats.port)))
    client.sendall(b'CONNECT {"verbose":false}\r\n')

    def heard_after(*frames):
        for data in frames:
            client.sendall(b"PUB nudge %d\r\n%s\r\n" % (len(data), data))
        return [event[:3] for event in a.heard.until(b"end")]

    end, gap = record(1, b"c/a", b"end"), (b"c/", None, 0)
    batch = record(0, b"c/a", b"one", 7) + record(1, b"c/b", b"two")
    whole = [(b"c/a", b"one", 7), (b"c/b", b"two", 0)]
    size = len(batch)
    assert heard_after(frame(0, batch[:9], size), frame(1, batch[9:], size, 9),
                       frame(2, end)) == whole
    assert heard_after(frame(2, batch), b"", b"hello" * 9, frame(3, batch, 5),
                       frame(3, batch, 1 << 31), frame(3, end)) == []
    assert heard_after(frame(4, batch[:9], size), frame(6, batch[9:], size, 9),
                       frame(7, end)) == [gap]
    for i, bad in enumerate([batch[:-1], record(0, b"c/a"), record(1, b"c/\0"), b"\xff" * 40,
                             record(7, b"c/a"), record(0, b"c/a") + record(3, b"c/a")]):
        assert heard_after(frame(8 + 2 * i, bad), frame(9 + 2 * i, end)) == [gap]
