"""Names and payloads are UTF-8 on the bus, whatever the encoding of the database."""

import os
import re
from functools import partial

import pytest

from fixtures.bridges import Bridge, refusal
from fixtures.wire import sized

ENCODINGS = "LATIN1", "WIN1252", "KOI8R", "EUC_JP", "SQL_ASCII", "MULE_INTERNAL", "UTF8"


@pytest.fixture(scope="module")
def postgres(postgres):
    """It has a database named for each encoding."""
    for name in ENCODINGS:
        postgres.sql(f"""CREATE DATABASE "{name}" ENCODING '{name}' TEMPLATE template0""")
    return postgres


def words(postgres, database, *channels, settings=""):
    return ["--postgres", f"{postgres.conninfo()} dbname={database} {settings}",
            "--channel", *channels]


def literal(word):
    if isinstance(word, bytes):
        return "E'" + "".join(f"\\x{byte:02x}" for byte in word) + "'"
    return f"'{word}'"


class Feed:
    """A bridge from one database, and a listener that has read past the first gaps."""

    def __init__(self, postgres, bus, database, *channels, settings="", **variables):
        self.postgres, self.database = postgres, database
        self.listener = bus.listen(*channels)
        self.bridge = Bridge(bus, *words(postgres, database, *channels, settings=settings),
                             env=os.environ | variables)
        assert [self.listener.next().payload for _ in channels] == [None] * len(channels)

    def notify(self, channel, payload):
        """Text is converted to the database's encoding, and bytes are in it already."""
        raw = isinstance(payload, bytes)
        self.postgres.sql(f"SELECT FROM pg_notify({literal(channel)}, {literal(payload)})",
                          f"dbname={self.database}" + " client_encoding=SQL_ASCII" * raw)

    def assert_crosses(self, channel, payload):
        self.notify(channel, payload)
        assert self.listener.next()[:2] == tuple(map(os.fsencode, (channel, payload)))


@pytest.fixture
def start_feed(postgres, bus):
    return partial(Feed, postgres, bus)


@pytest.mark.parametrize("database, channel, payload", [
    ("LATIN1", "café", "Müller"), ("LATIN1", "é" * 63, "ü" * 7999),
    ("WIN1252", "€" * 63, "€" * 7999), ("KOI8R", "заказы", "Привет"),
    ("EUC_JP", "注" * 31, "日本語"), ("SQL_ASCII", "café", "Müller")],
    ids=["LATIN1", "LATIN1 at the limits", "WIN1252 at the limits", "KOI8R", "EUC_JP", "SQL_ASCII"])
def test_text_arrives_as_utf8(start_feed, database, channel, payload):
    start_feed(database, channel).assert_crosses(channel, payload)


@pytest.mark.parametrize("database, payload", [("UTF8", "Müller 😀"), ("SQL_ASCII", b"M\xfcller")])
def test_the_servers_own_default_for_clients_does_not_count(stack, postgres, start_feed,
                                                            database, payload):
    postgres.sql("ALTER ROLE admin SET client_encoding TO 'EUC_JP'")
    stack.callback(postgres.sql, "ALTER ROLE admin RESET client_encoding")
    start_feed(database, "café").assert_crosses("café", payload)


@pytest.mark.parametrize("database, channel, payload", [
    ("SQL_ASCII", b"caf\xe9", b"M\xfcller"), ("MULE_INTERNAL", b"caf\x81\xe9", b"M\x81\xfcller")])
def test_bytes_that_postgresql_cannot_convert_at_all_are_left_as_they_are(start_feed, database,
                                                                          channel, payload):
    start_feed(database, channel).assert_crosses(channel, payload)


@pytest.mark.parametrize("choice", [{"settings": "client_encoding=LATIN1"},
                                    {"PGCLIENTENCODING": "LATIN1"}], ids="".join)
def test_an_encoding_that_the_user_sets_is_kept(start_feed, choice):
    start_feed("LATIN1", b"caf\xe9", **choice).assert_crosses(b"caf\xe9", b"M\xfcller")


def test_a_payload_that_has_no_utf8_form_becomes_a_gap(start_feed):
    feed = start_feed("WIN1252", "a")
    feed.notify("a", b"\x81")
    assert feed.listener.next()[:2] == (b"a", None)
    feed.bridge.wait_for_log("has no equivalent")
    feed.assert_crosses("a", "€")


def test_so_does_one_that_the_server_reports_and_skips(postgres, start_feed, cable_to):
    """Releases differ in whether that error is fatal, so the cable plays one that goes on."""
    cable = cable_to(postgres.port)
    feed = start_feed("WIN1252", "a", settings=f"port={cable.port} sslmode=disable")
    cable.clients[-1].sendall(b"E" + sized(b"SERROR\0VERROR\0C22P05\0Mno equivalent\0\0")
                              + b"A" + sized(bytes(4) + b"a\0later\0"))
    assert feed.listener.next()[:2] == (b"a", None)
    feed.assert_crosses("a", "€")


def test_a_name_that_the_database_cannot_hold_is_logged_and_stops_no_other(start_feed):
    feed = start_feed("LATIN1", "café", "注文")
    assert re.search(r"nothing can come on channel \\xe6\\xb3.*LATIN1", feed.bridge.log)
    feed.assert_crosses("café", "Müller")


CHANGED_NAMES = {
    "64 bytes in UTF8": ["UTF8", "é" * 32],
    "64 bytes in LATIN1": ["LATIN1", "é" * 64],
    "66 bytes in EUC_JP": ["EUC_JP", "é" * 22],
    "channel 1 has 64 bytes": ["LATIN1", "é" * 32, "--server-database", "d"],
    r"comes back from EUC_JP as \xef\xbf\xa4": ["EUC_JP", "\N{BROKEN BAR}"],
}


@pytest.mark.parametrize("cause", CHANGED_NAMES)
def test_a_name_that_the_database_would_change_is_refused(postgres, bus, cause):
    assert cause in refusal(bus, *words(postgres, *CHANGED_NAMES[cause]))


def test_a_name_that_is_not_utf8_is_explained(postgres, bus):
    bridge = Bridge(bus, *words(postgres, "LATIN1", b"caf\xe9"), live=False)
    bridge.wait_for_log("set client_encoding")
