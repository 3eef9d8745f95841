"""What crosses a working NATS link."""

import collections
import random

from fixtures.bridges import settle
from fixtures.buses import lines
from fixtures.compare import difference


def test_three_buses_exchange_100000_messages_with_none_lost_or_repeated(nats, start_hosts):
    hosts = start_hosts(nats, 3)
    sent = {b"c/%d" % i: [b"%d" % n for n in range(i, 100000, 3)] for i in range(3)}
    publishers = [host.start_publisher(channel) for host, channel in zip(hosts, sent)]
    for start in range(0, 100000 // 3 + 1, 1000):
        for publisher, payloads in zip(publishers, sent.values()):
            publisher.write(lines(payloads[start:start + 1000]))
    assert [publisher.wait() for publisher in publishers] == [0, 0, 0]

    heard = [collections.defaultdict(list) for _ in hosts]
    for origin in hosts * 2:  # the second round would bring any echo
        for channels, events in zip(heard, origin.sync(*hosts)):
            for event in events:
                channels[event.channel].append(event.payload)
    for channels in heard:
        assert set(channels) == set(sent)
        for channel, payloads in sent.items():
            assert not difference(channels[channel], payloads)


def test_any_name_payload_and_tag_survive_and_no_name_is_a_wildcard(nats, start_hosts):
    names = [b"*", b">", b"a.*", b"a.>", b"a b\t", b"..x", b"\r\nPUB x 0\r\n", b"\xff\xfe",
             b"$SYS.x", b"n" * 255]
    a, b = start_hosts(nats, 2, channels=["c/", *names])
    assert "channel 2 is one exact name" in a.bridge.log
    others = b.listen("a.b", "x")
    rng = random.Random(7)
    sent = [(name, rng.randbytes(size), rng.getrandbits(64))
            for name, size in zip(names, [0, 1, 65536, 65535, 2, 3, 100, 1000, 13, 14])]
    for name, payload, tag in sent:
        a.publish(name, payload, "--tag", tag)
    for name in "a.b", "x":
        a.publish(name, b"not carried")
    assert not difference([event[:3] for event in a.sync(b)[0]], sent)
    b.publish("x", b"end")
    assert others.until(b"end") == []


def test_overlapping_channels_deliver_once(nats, start_hosts):
    a, b = start_hosts(nats, 2, channels=["c/x/y", "c/", "c/x/", "c/", "d", "d"])
    a.publish("c/x/y", b"1")
    a.publish("d", b"2")
    assert a.sends(b) + b.sends(a) + a.sends(b) == [b"1", b"2"] * 2


def test_a_bus_gets_its_own_share_of_a_batch_or_a_gap(nats, start_host, start_hosts):
    [a] = start_hosts(nats, 1)
    b = start_host(nats.url, channels=["c/sync", "c/x/", "c/y", "d"])
    b.heard = b.listen("c/", "d")
    settle(a, b)
    a.peer("batch", "c/x/1", "1", "c/z", "2", "c/y", "3", "c/yy", "4", "d", "5")
    first, second = a.sync(b)[0]
    assert [first.payload, first.last, second.payload, second.last, second.position] == [
        b"1", False, b"3", True, first.position]
    for channel in "c/", "c/z", "c/x/1", "c/x/2/":
        a.peer("gap", channel, int(channel.endswith("/")))
    assert [event[:2] for event in a.sync(b)[0]] == [
        (name, None) for name in (b"c/x/", b"c/y", b"c/x/1", b"c/x/2/")]


def test_a_batch_above_max_payload_stays_whole(start_nats, start_hosts):
    a, b = start_hosts(start_nats("max_payload: 1000"), 2, limits=["--max-batch", "4M"])
    sent = [b"%d" % n * 20000 for n in range(10, 70)]
    a.publish("c/a", lines(sent), "--batch")
    [events] = a.sync(b)
    assert not difference([event.payload for event in events], sent)
    assert [(event.position, event.last) for event in events] == [
        (events[0].position, payload is sent[-1]) for payload in sent]


def test_an_accounts_max_payload_is_kept_to_as_it_changes(start_nats, start_hosts):
    def account(limit):
        return ("no_auth_user: app\naccounts {A {users: [{user: app, password: p}], "
                f"limits {{max_payload: {limit}}}}}}}")

    nats = start_nats(account(4096))
    a, b = start_hosts(nats, 2)
    sent = [b"%d" % n for n in range(6000)]
    for links, limit in enumerate([4096, 500, 8192], 1):
        if links > 1:
            nats.process.kill()
            nats.configure(account(limit))
            nats.start()
            for host in a, b:
                host.bridge.wait_until_live(links)
            settle(a, b)
        a.publish("c/a", lines(sent), "--lines")
        a.publish("c/a", lines(sent), "--batch")
        assert not difference(a.sends(b), sent * 2)
        assert a.bridge.log.count("is live") == links


def test_a_batch_that_died_prepared_is_a_gap_on_the_far_bus_too(nats, start_hosts):
    a, b = start_hosts(nats, 2)
    a.peer("die", "c/a", "never", "c/b", "never", "other", "never", "c/a", "again")
    assert {b.heard.next()[:2] for _ in range(2)} == {(b"c/a", None), (b"c/b", None)}
    assert a.sends(b) == []


def test_a_batch_that_the_far_bus_refuses_becomes_a_gap(nats, start_host, start_hosts):
    [a] = start_hosts(nats, 1)
    b = start_host(nats.url, limits=["--max-payload", "100"])
    settle(a, b)
    a.publish("c/a", lines([b"small", b"x" * 101]), "--batch")
    a.publish("c/a", b"next")
    assert a.sends(b) == [None, b"next"]
    b.bridge.wait_for_log("limits refuse")


def test_subjects_keep_groups_of_buses_apart(nats, start_hosts):
    [a] = start_hosts(nats, 1)
    b, c = start_hosts(nats, 2, "--subject", "other.group")
    a.publish("c/a", b"not for them")
    assert a.bridge.stop() == 0
    assert b.sends(c) == []
