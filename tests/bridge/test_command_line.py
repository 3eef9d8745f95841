"""A bad command line names its fault, and repeats no secret."""

import pytest

from fixtures.bridges import refusal
from fixtures.network import HOST, reserve_port

ADDRESS = "app:hunter2@{server}"
NATS = "--nats", f"nats://{ADDRESS}", "--channel", "a"
APP = "host={host} port={port} dbname=postgres user=app"


def cases(*rows):
    """Each row is the cause that must be named, and then the words."""
    return pytest.mark.parametrize("cause, words", [(row[0], row[1:]) for row in rows],
                                   ids=[row[0] for row in rows])


@pytest.fixture
def assert_refused(stack, bus):
    """The words may name a server, which is a port that nothing else can take."""
    port = reserve_port(stack)

    def check(cause, *words):
        text = refusal(bus, *(word.format(host=HOST, port=port, server=f"{HOST}:{port}",
                                          bus=bus.path) for word in words))
        assert cause in text
        assert "hunter" not in text
    return check


@cases(("URL 1", "--nats", "nats://{host}:hunter2", "--channel", "a"),
       ("URL 1", "--nats", "nats://{server}?token=hunter2", "--channel", "a"),
       ("URL 2", "--nats", "nats://{server},http://" + ADDRESS, "--channel", "a"),
       ("URL 1", "--nats", "", "--channel", "a"),
       ("argument 3 is not an option", f"--nast=nats://{ADDRESS}"),
       ("argument 5 belongs to no option", "--nats", "nats://{server}", ADDRESS),
       ("one --nats", *NATS, "--nats", "nats://{server}"),
       ("--channel is missing", *NATS[:2]),
       ("--nats or --postgres is missing", *NATS[2:]),
       ("--timeout needs a value", *NATS, "--timeout"),
       ("from 2 to 3600", *NATS, "--timeout", "1"),
       ("1 to 255 bytes, not 256", *NATS, "x" * 256),
       ("1 to 255 bytes, not 0", *NATS, ""),
       *[("--subject", *NATS, "--subject", subject) for subject in ("a.*", ">", "a b", "a..b", "")],
       ("--tls-ca", *NATS, "--tls-ca", "{bus}/missing"),
       ("--creds", *NATS, "--creds", "{bus}/missing"),
       ("need each other", *NATS, "--tls-key", "key"),
       ("is for --postgres", *NATS, "--server-database", "d"))
def test_a_bad_command_line_for_nats(assert_refused, cause, words):
    assert_refused(cause, *words)


@cases(("word without =", APP + " password=my hunter2"),
       ("open quote", APP + " password='hunter2"),
       ("bad % escape", "postgres://app:hunter%zz@{server}/postgres"),
       ("unknown key", "postgress://app:hunter2@{server}/postgres"),
       ("%40", "postgres://app:x@hunter2@{server}/postgres"),
       ("%2F", "postgres://{server}/hunter2@{server}/postgres"),
       ("port is not a number", "postgres://{host}:hunter2"),
       ("user runs into", APP.removesuffix("app") + " password=hunter2"),
       ("user runs into", APP + ";Password=hunter2"),
       ("dbname runs into", APP + " dbname=postgres://app:hunter2@{server}"),
       ("belongs to no option", APP, "password=hunter2"),
       ("are for --nats", APP, "--tls-ca", "file"))
def test_a_bad_command_line_for_postgresql(assert_refused, cause, words):
    assert_refused(cause, "--postgres", *words, "--channel", "a")
