"""Listeners that do not read, or stay in a transaction, while notifications pile up."""

from fixtures.build import linux_only
from fixtures.compare import difference
from fixtures.procfs import resident_bytes
from fixtures.wire import assert_closed


def flood(server, until):
    """Notifies until until(count) holds, from a client that must itself hear everything."""
    healthy, sent = server.connect("LISTEN c"), []
    while not until(len(sent)):
        sent.append(f"{len(sent)}{'x' * 7000}")
        assert len(sent) < 10000
        healthy.run(f"NOTIFY c, '{sent[-1]}'")
    assert not difference(healthy.payloads(), sent)
    return sent


def test_one_that_is_behind_catches_up(start_server):
    server = start_server("--workers", 2)
    deaf, busy = server.connect("LISTEN c"), server.connect("LISTEN c")
    busy.run("BEGIN")
    sent = flood(server, lambda count: count == 2000)
    assert not difference(deaf.hear(len(sent)), sent)
    busy.run("SELECT 1")
    assert not busy.notes
    busy.run("COMMIT")
    assert not difference(busy.payloads(), sent)


def test_one_that_never_reads_is_cut_off_without_a_hole(start_server, workers):
    server = start_server("--workers", workers, "--max-backlog", 1)
    deaf = server.connect("LISTEN c")
    sent = flood(server, lambda _: server.logged(f"client {deaf.pid}: .*1 MiB.*not reading"))
    deaf.read_to_end()
    assert not difference(deaf.payloads(), sent[:len(deaf.notes)])


def test_one_that_stays_in_a_transaction_is_told_why(start_server, workers):
    server = start_server("--workers", workers, "--max-backlog", 1)
    busy = server.connect("LISTEN c")
    busy.run("BEGIN")
    flood(server, lambda count: count == 200)
    assert_closed(busy, "54000", "1 MiB.*transaction")
    assert not busy.notes


@linux_only
def test_many_that_are_behind_share_one_copy(start_server):
    server = start_server("--workers", 1)
    worker, = server.workers()
    for _ in range(100):
        server.connect("LISTEN c").run("BEGIN")
    before = resident_bytes(worker)
    flood(server, lambda count: count == 1000)
    assert resident_bytes(worker) - before < 10 * 1000 * 7000


def test_unlisten_drops_just_its_own_part_of_a_backlog(start_server):
    """The part is too small to be swept out at once, and its channel is listened to again."""
    server = start_server("--workers", 1)
    busy, sender = server.connect("LISTEN kept; LISTEN dropped"), server.connect()
    busy.run("BEGIN")
    kept = [str(number) for number in range(100)]
    sender.run(";".join(["NOTIFY dropped, 'first'", *(f"NOTIFY kept, '{each}'" for each in kept),
                         "NOTIFY dropped, 'last'"]))
    busy.run("UNLISTEN dropped; COMMIT AND CHAIN; LISTEN dropped; COMMIT AND CHAIN")
    sender.run("NOTIFY dropped, 'anew'")
    busy.run("COMMIT")
    assert busy.payloads() == [*kept, "anew"]


def test_what_unlisten_dropped_does_not_count_against_the_limit(start_server):
    server = start_server("--workers", 1, "--max-backlog", 1)
    busy, sender = server.connect("LISTEN kept; LISTEN dropped"), server.connect()
    busy.run("BEGIN")
    for channel, count in ("kept", 130), ("dropped", 14), ("kept", 14):
        for _ in range(count):
            sender.run(f"NOTIFY {channel}, '{'x' * 7000}'")
        if channel == "dropped":
            busy.run("UNLISTEN dropped; COMMIT AND CHAIN")
    busy.run("COMMIT")
    assert [channel for channel, _, _ in busy.notes] == ["kept"] * 144
