"""A stop delivers what was committed."""

import contextlib
import os
import signal
import threading

import pytest

from fixtures.build import linux_only
from fixtures.certificates import certificate
from fixtures.compare import difference
from fixtures.logins import encrypt
from fixtures.wire import Client, Refused, assert_closed, query

PATIENT = "--stop-timeout", 600


def notify(server, count):
    sender, sent = server.connect(), [f"{number}{'x' * 7000}" for number in range(count)]
    sender.run("".join(f"NOTIFY c, '{payload}';" for payload in sent))
    return sender, sent


@pytest.mark.parametrize("workers, kind", [
    (2, "tcp"), (2, "unix"), (2, "tls"), (2, "in a transaction"), ("per-connection", "tcp")])
def test_a_listener_gets_more_than_its_socket_holds(stack, start_server, workers, folder, kind):
    cert, key = certificate(folder, "DNS:localhost")
    server = start_server("--workers", workers, "--socket-dir", folder, *PATIENT,
                          "--tls-cert", cert, "--tls-key", key)
    listener = (Client(stack, f"{folder}/.s.PGSQL.{server.port}") if kind == "unix"
                else encrypt(server.dial(), cert) if kind == "tls" else server.dial())
    listener.start().run("LISTEN c")
    if kind == "in a transaction":
        listener.run("BEGIN")
    sender, sent = notify(server, 1500)
    server.child.terminate()
    assert_closed(sender, "57P01", "administrator")
    assert_closed(listener, "57P01", "administrator")
    assert not difference(listener.payloads(), sent)
    assert server.wait() == 0


def test_a_listener_that_talks_meanwhile_loses_nothing(start_server):
    """All fits in the kernel's buffers, which input to a closed socket would discard."""
    server = start_server("--workers", 1, *PATIENT)
    listener = server.connect("LISTEN c")
    sender, sent = notify(server, 100)
    server.child.terminate()
    assert_closed(sender, "57P01", "administrator")
    listener.send(query("SELECT 1"))
    assert_closed(listener, "57P01", "administrator")
    assert not difference(listener.payloads(), sent)


def test_a_listener_that_never_reads_is_given_up_and_named(start_server, workers):
    server = start_server("--workers", workers, "--stop-timeout", 0.2)
    deaf = server.connect("LISTEN c")
    _, sent = notify(server, 1500)
    assert server.stop() == 0
    assert server.logged(f"client {deaf.pid}: .*has not read all|killed by signal 9")
    assert deaf.read_to_end() is None
    assert not difference(deaf.payloads(), sent[:len(deaf.notes)])


@linux_only
def test_listeners_stay_until_every_worker_has_stopped_committing(peer, serve_bus):
    server = serve_bus("--workers", 3, *PATIENT)
    listener, late, bystander = server.connect("LISTEN c"), server.connect(), server.connect()
    slow = late.worker()
    assert len({listener.worker(), slow, bystander.worker()}) == 3
    server.pause_worker(slow)
    late.send(query("NOTIFY c, 'too late'"))
    server.child.terminate()
    assert_closed(bystander, "57P01", "administrator")
    peer.tell("publish", "postgres/c", 0, b"in time".hex())
    server.resume_worker(slow)
    with pytest.raises(Refused, match="57P01"):
        late.receive()
    assert_closed(listener, "57P01", "administrator")
    assert listener.payloads() == ["in time"]
    assert server.wait() == 0


def keep_notifying(client, name, acknowledged):
    with contextlib.suppress(Refused, EOFError, OSError):
        for number in range(10 ** 9):
            client.run(f"NOTIFY c, '{name} {number}'")
            acknowledged.add(f"{name} {number}")


@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["supervisor", "group"])
def test_every_acknowledged_commit_is_heard(start_server, workers, send):
    server = start_server("--workers", workers, *PATIENT, start_new_session=True)
    listeners, acknowledged = [server.connect("LISTEN c") for _ in range(2)], set()
    threads = [threading.Thread(target=keep_notifying, args=[server.connect(), name, acknowledged])
               for name in range(6)]
    for thread in threads:
        thread.start()
    listeners[0].hear(300)
    assert server.pid > 1
    send(server.pid, signal.SIGTERM)
    for listener in listeners:
        assert_closed(listener, "57P01", "administrator")
    for thread in threads:
        thread.join()
    assert acknowledged and all(acknowledged <= set(each.payloads()) for each in listeners)


def test_a_worker_that_alone_is_told_to_stop_waits_for_no_other(start_server, workers):
    server = start_server("--workers", workers, *PATIENT)
    leaving, staying = server.connect("LISTEN c"), server.connect("LISTEN c")
    server.signal_worker(leaving.worker(), signal.SIGTERM)
    assert_closed(leaving, "57P01", "administrator")
    assert staying.run("SELECT 1") == [["1"]]
