"""Whatever fails between two buses, subscribers get a notice and then new messages."""

import time

import pytest

from fixtures.bridges import Bridge, settle, wait_for_route
from fixtures.buses import lines
from fixtures.compare import difference
from fixtures.nats import nats_url


@pytest.fixture
def flood():
    """30 MB: more than a bus and the sockets hold."""
    return [b"%05d" % n * 12000 for n in range(500)]


@pytest.fixture
def cable(nats, cable_to):
    return cable_to(nats.port)


def assert_gaps_cover_losses(heard, sent):
    """Some of `sent` is missing, and only where a gap stands. The rest came once, in order."""
    index = {payload: i for i, payload in enumerate(sent)}
    expected, excused = 0, False
    for payload in heard:
        if payload is not None:
            at = index[payload]
            assert at == expected or (excused and at > expected)
            expected = at + 1
        excused = payload is None
    assert excused or expected == len(sent)
    assert len(heard) - heard.count(None) < len(sent)


def test_the_server_is_killed_and_restarted_mid_stream(nats, start_hosts):
    a, b = start_hosts(nats, 2)
    sent = [b"%d" % n for n in range(30000)]
    publisher = a.start_publisher("c/a")
    publisher.write(lines(sent[:10000]))
    assert b.heard.next().payload == sent[0]
    nats.process.kill()
    publisher.write(lines(sent[10000:20000]))
    a.heard.until(sent[19999])
    nats.start()
    a.bridge.wait_until_live(2)
    b.bridge.wait_until_live(2)
    publisher.write(lines(sent[20000:]))
    assert publisher.wait() == 0

    heard = a.sends(b)
    assert_gaps_cover_losses(heard, sent[1:])
    assert not difference([payload for payload in heard if payload][-10000:], sent[20000:])
    assert None in b.sends(a)


def test_a_bridge_is_killed_and_restarted(nats, start_hosts):
    a, b = start_hosts(nats, 2)
    a.bridge.kill()
    a.publish("c/a", b"missed by b")
    b.publish("c/a", b"missed by a")
    a.heard.until(b"missed by b")
    b.heard.until(b"missed by a")
    a.start_bridge()
    assert a.sends(b) == [None]
    assert b.sends(a)[0] is None


def test_lost_last_messages_are_noticed_without_more_traffic(nats, cable, start_host):
    a, b = start_host(nats_url(cable.port)), start_host(nats.url)
    settle(a, b)
    cable.cut = True
    a.publish("c/a", b"the last one")
    cable.wait_to_swallow(b"the last one\r\n")
    cable.cut = False
    assert b.heard.until(None) == []


def test_a_silently_dead_link_is_noticed_on_both_sides(nats, cable, start_host):
    """Time is the subject here: each bridge's --timeout passes. On a busy machine it may pass at
    other times too, so no step counts on one message to cross."""
    a, b = (start_host(url, "--timeout", "3") for url in (nats_url(cable.port), nats.url))
    wait_for_route(a, "c/a", b.heard)
    b.heard.until(b"across")
    cable.cut = True
    a.bridge.wait_for_log("lost the link")
    b.heard.until(None)
    b.bridge.wait_for_log("messages may have been missed")
    a.publish("c/a", b"still cut")
    a.heard.until(b"still cut")
    cable.cut = False
    assert a.heard.next().payload is None
    wait_for_route(b, "c/b", a.listen("c/b"))


def test_a_stuck_link_holds_up_neither_publishers_nor_barriers(nats, start_hosts, flood):
    a, b = start_hosts(nats, 2, "--buffer", "1")
    a.heard.kill()
    nats.process.pause()
    a.publish("c/a", lines(flood), "--lines")
    a.peer("barrier", 1)
    a.bridge.wait_for_log("the link is more than --buffer behind")
    nats.process.resume()
    assert_gaps_cover_losses(a.sends(b), flood)


def test_what_a_stopped_bridge_drops_is_a_gap_on_the_far_bus(nats, start_hosts, flood):
    a, b = start_hosts(nats, 2, "--drop")
    a.heard.kill()
    a.bridge.pause()
    a.publish("c/a", lines(flood), "--lines")
    a.bridge.resume()
    assert_gaps_cover_losses(a.sends(b), flood)


def test_a_stalled_subscriber_loses_nothing_within_the_buffer(nats, start_hosts, flood):
    a, b = start_hosts(nats, 2)
    a.heard.kill()
    b.heard.pause()
    a.publish("c/a", lines(flood[:200]), "--lines")
    b.bridge.wait_for_log(rf"waiting for member 'nudgectl' \(pid {b.heard.pid}\)")
    b.heard.resume()
    assert not difference(a.sends(b), flood[:200])


def test_a_stalled_subscriber_gets_a_gap_beyond_the_buffer(nats, start_host, flood):
    a, b = start_host(nats.url), start_host(nats.url, "--buffer", "1")
    settle(a, b)
    a.heard.kill()
    b.heard.pause()
    a.publish("c/a", lines(flood), "--lines")
    b.bridge.wait_for_log("the bus is more than --buffer behind")
    b.heard.resume()
    assert_gaps_cover_losses(a.sends(b), flood)


def test_it_waits_for_a_server_with_back_off_and_no_early_notice(nats, cable, bus):
    """Time is the subject here: three pauses, each at least half of its nominal length."""
    nats.process.kill()
    listener = bus.listen("a")
    started = time.monotonic()
    Bridge(bus, "--nats", nats_url(cable.port), "--channel", "a", live=False)
    cable.wait_for_clients(4)
    assert time.monotonic() - started > (0.1 + 0.2 + 0.4) / 2
    bus.publish("a", b"still down")
    assert listener.next().payload == b"still down"
    nats.start()
    assert listener.next()[:2] == (b"a", None)
