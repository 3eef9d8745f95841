"""Users' bytes stay text on a terminal, and can be recovered from JSON."""

import os
import pty
import random
import re

from fixtures.buses import ctl

HOSTILE = b'a\x1b[2J"\\\n\t\x7f\xc2\x9b\xe2\x80\xae\xff\xc3\xa9'
ESCAPED = rb'a\x1b[2J"\\\n\t\x7f\xc2\x9b\xe2\x80\xae\xff' + "é".encode()


def test_any_bytes_can_be_recovered_from_json(bus):
    listener = bus.listen(HOSTILE)
    rng = random.Random(1)
    for payload in [b"", b"\0", b"line\r\n", HOSTILE, "é😀\u2028".encode(), b"\xed\xa0\x80",
                    b"\xf4\x90\x80\x80", b"\xc0\xaf", b"\xe2\x82", rng.randbytes(65536)]:
        bus.publish(HOSTILE, payload, "--tag", 2**64 - 1)
        assert listener.next()[:3] == (HOSTILE, payload, 2**64 - 1)
    assert not re.search("[\0-\t\v-\x1f\x7f-\x9f\u2028\u202e]", listener.output)


def test_text_is_escaped_wherever_it_is_printed(bus):
    listener = bus.start("listen", HOSTILE, "--name", HOSTILE, "--count", "1")
    assert ctl("members", bus.path).stdout.endswith(b" " + ESCAPED + b"\n")
    assert bus.show("members")[0]["name_hex"] == HOSTILE.hex()
    assert ESCAPED in ctl("remove", bus.path, status=1).stderr
    bus.publish(HOSTILE, HOSTILE)
    listener.wait()
    assert listener.out == [ESCAPED + b"\t" + ESCAPED + b"\n"]


def test_raw_payloads_are_escaped_only_on_a_terminal(stack, bus):
    screen, terminal = pty.openpty()
    stack.callback(os.close, screen)
    stack.callback(os.close, terminal)
    piped = bus.start("listen", "a", "--raw", "--count", "1")
    shown = bus.start("listen", "a", "--raw", "--count", "1", stdout=terminal)
    bus.publish("a", HOSTILE)
    assert [piped.wait(), shown.wait()] == [0, 0]
    assert b"".join(piped.out) == HOSTILE + b"\n"
    with open(screen, "rb", closefd=False) as stream:  # one read() of a terminal may give a part
        assert stream.readline() == ESCAPED + b"\r\n"
