"""A commit waits, because the peer subscribes to channel c and does not read."""

import select

import pytest

from fixtures.build import linux_only
from fixtures.logins import log_in, write_secret
from fixtures.users import STRANGER, acting_as, root_only
from fixtures.wire import SYNC, Refused, bind, cancel_request, execute, parse, query, refused


@pytest.fixture
def notify_timeout():
    return 600


@pytest.fixture
def server(peer, serve_bus, notify_timeout):
    """A server whose bus refuses more on channel c."""
    server = serve_bus("--notify-timeout", notify_timeout)
    peer.tell("subscribe", "postgres/c", 0)
    filler = server.connect("SET statement_timeout = 50")
    with pytest.raises(Refused, match="57014.*statement timeout"):
        for _ in range(10000):
            filler.run(f"NOTIFY c, '{'x' * 7000}'")
    return server


@pytest.fixture
def listener(server):
    return server.connect("LISTEN c; LISTEN free")


@pytest.fixture
def blocked(server, listener):
    """blocked(DATA) returns a new client that has sent DATA, and whose commit now waits."""
    def send(data):
        client = server.connect()
        client.send(data)
        # Two round trips to the same worker prove that it has read the data and answered.
        listener.run("NOTIFY free")
        listener.run("")
        assert listener.notes.pop()[0] == "free"
        assert listener.notes == []
        return client
    return send


def test_each_kind_of_commit_waits_and_then_goes_on(peer, listener, blocked):
    (usage,), = listener.run("SELECT pg_notification_queue_usage()")
    assert float(usage) == 1
    first = blocked(query("NOTIFY c, '1'"))
    assert select.select([first.sock], [], [], 0)[0] == []
    run = bind("", "") + execute("")
    others = [blocked(data) for data in [
        query("BEGIN; LISTEN c; NOTIFY c, '2'; COMMIT AND CHAIN; COMMIT; SELECT 'resumed'"),
        parse("", "NOTIFY c, '3'") + run + SYNC,
        parse("", "NOTIFY c, '4'") + run + parse("", "COMMIT") + run + SYNC]]
    peer.tell("drain")
    assert [client.finish() for client in [first, *others]] == [[], [["resumed"]], [], []]
    assert "2" in others[0].payloads()
    listener.run("")
    assert sorted(listener.payloads()) == ["1", "2", "3", "4"]


@pytest.mark.parametrize("notify_timeout", [0.5])
def test_the_wait_ends_in_an_error_that_names_the_holder(peer, server, listener):
    """Time is the subject here: --notify-timeout passes."""
    client = server.connect()
    with refused("54000", f'0.5 s.*process {peer.pid} \\("peer"\\)'):
        client.run("BEGIN; LISTEN c; NOTIFY c, 'failed'; COMMIT; NOTIFY free")
    assert client.run("SELECT pg_listening_channels()") == []
    peer.tell("drain")
    client.run("NOTIFY c, 'later'")
    assert listener.hear(1) == ["later"]


def test_only_the_right_key_cancels_the_wait(peer, server, listener, blocked):
    kept, cancelled = (blocked(query(f"NOTIFY c, '{n}'")) for n in range(2))
    for key in kept.key[:7] + bytes([kept.key[7] ^ 1]), cancelled.key:
        request = server.dial()
        request.send(cancel_request(key))
        assert request.read_to_end() is None
    with refused("57014", "user request"):
        cancelled.finish()
    peer.tell("drain")
    kept.finish()
    listener.run("")
    assert listener.payloads() == ["0"]


@linux_only
@root_only
def test_another_user_cannot_cancel_even_with_the_key(peer, server, listener, blocked):
    client = blocked(query("NOTIFY c, 'kept'"))
    with acting_as(STRANGER):
        request = server.dial()
    request.send(cancel_request(client.key))
    assert request.read_to_end() is None
    listener.run("")
    peer.tell("drain")
    client.finish()
    assert listener.hear(1) == ["kept"]


@linux_only
@root_only
def test_a_client_with_a_password_can_cancel_as_any_user(server, serve_bus, folder):
    guarded = serve_bus("--notify-timeout", 600, "--auth-file",
                        write_secret(folder / "users", '"alice" "wonder"'))
    with acting_as(STRANGER):
        client, request = guarded.dial(), guarded.dial()
    log_in(client, "alice", "wonder").send(query("NOTIFY c"))
    guarded.connect("SELECT 1")
    request.send(cancel_request(client.key))
    with refused("57014", "user request"):
        client.finish()


def test_the_death_of_the_holder_ends_the_wait(peer, listener, blocked):
    client = blocked(query("NOTIFY c, 'freed'"))
    peer.kill()
    client.finish()
    assert listener.hear(1) == ["freed"]
