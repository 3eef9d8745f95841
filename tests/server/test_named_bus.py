"""SQL clients and a C program on one named bus."""

from fixtures.peers import ALL_REASONS
from fixtures.wire import assert_closed, refused


def test_c_hears_a_transaction_as_a_batch_tagged_with_the_pid(peer, serve_bus):
    peer.tell("subscribe", "app/", 1)
    client = serve_bus().connect("NOTIFY Jobs, 'a'; NOTIFY \"eu/Jobs\", 'b'", "app")
    assert peer.tell("receive") == ["app/jobs", str(client.pid), "0", "a"]
    assert peer.tell("receive") == ["app/eu/Jobs", str(client.pid), "1", "b"]


def test_no_two_databases_share_a_bus_channel(peer, serve_bus):
    server = serve_bus()
    names = {"a/b/c": ("a", "b/c"), "a%2Fb/c": ("a/b", "c"), "a%252Fb/c": ("a%2Fb", "c"),
             "%2F" * 63 + "/" + "c" * 63: ("/" * 63, "c" * 63)}
    clients = {name: server.connect(f'LISTEN "{channel}"', database)
               for name, (database, channel) in names.items()}
    for name in names:
        peer.tell("publish", name, 7, name.encode().hex())
    for name, client in clients.items():
        client.run("")
        assert client.notes == [(names[name][1], name, 7)]


def test_a_payload_that_is_not_text_arrives_in_hex(peer, serve_bus):
    client = serve_bus().connect("LISTEN c")
    for payload in b"a\0b", b"\xff", b"\xe2\x82", "é".encode(), b"", b"x" * 20000:
        peer.tell("publish", "postgres/c", 0, payload.hex())
    assert client.hear(6) == [r"\x610062", r"\xff", r"\xe282", "é", "", "x" * 20000]


def test_a_gap_closes_only_the_listeners_under_it(peer, serve_bus):
    server = serve_bus()
    exact, below = server.connect("LISTEN c"), server.connect('LISTEN "d.e"')
    below.run("BEGIN")
    spared = server.connect("LISTEN cc; LISTEN d")
    peer.tell("publish", "postgres/c", 0, b"before".hex())
    peer.tell("gap", "postgres/c", 0)
    peer.tell("gap", "postgres/d.", 1)
    peer.tell("publish", "postgres/c", 0, b"after".hex())
    assert_closed(exact, "58000", "gap")
    assert_closed(below, "58000", "gap")
    assert exact.payloads() == ["before"]
    assert spared.run("SELECT 1") == [["1"]]


def test_a_program_that_dies_prepared_is_a_gap_even_on_a_quiet_bus(peer, serve_bus):
    server = serve_bus()
    listener, spared = server.connect("LISTEN c"), server.connect("LISTEN d")
    peer.tell("prepare", "postgres/c")
    peer.kill()
    assert_closed(listener, "58000", "gap")
    assert spared.run("SELECT 1") == [["1"]]


def test_it_acknowledges_barriers_and_ignores_foreign_reasons(peer, serve_bus):
    server = serve_bus()
    client = server.connect()
    peer.tell("barrier", ALL_REASONS)
    assert client.run("SELECT 1") == [["1"]]
    server.connect()


def test_two_servers_hear_each_other(serve_bus):
    listener = serve_bus().connect("LISTEN c")
    sender = serve_bus("--workers", "per-connection").connect("NOTIFY c, 'across'")
    listener.hear(1)
    assert listener.notes == [("c", "across", sender.pid)]


def test_a_bus_without_enough_slots_is_a_clear_refusal(serve_bus):
    crowded = serve_bus("--workers", 7, may_fail=True)
    assert crowded.wait() == 1
    assert "cannot join the bus" in crowded.log

    server = serve_bus("--workers", "per-connection", may_fail=True)
    for _ in range(6):
        server.connect()
    with refused("53300", "too many clients"):
        server.connect()
