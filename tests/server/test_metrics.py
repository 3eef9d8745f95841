"""--metrics-port."""

import http.client
import socket

import pytest

from fixtures.build import ROOT, linux_only
from fixtures.metrics import parse_metrics
from fixtures.network import HOST
from fixtures.procfs import sockets_of
from fixtures.waiting import PATIENCE, wait_until
from fixtures.wire import assert_closed, refused, startup

METRICS = "--metrics-port", 0


def address_of(server):
    return HOST, int(server.wait_for_log(r"http://127\.0\.0\.1:(\d+)/metrics")[0])


def fetch(server):
    connection = http.client.HTTPConnection(*address_of(server), timeout=PATIENCE)
    connection.request("GET", "/metrics")
    with connection.getresponse() as response:
        assert response.status == 200
        assert response.headers["Content-Type"].startswith("text/plain; version=0.0.4")
        return response.read().decode()


def scrape(server):
    return {name.removeprefix("nudge_server_"): sample.value
            for name, sample in parse_metrics(fetch(server)).items()}


def dial(stack, server):
    return stack.enter_context(socket.create_connection(address_of(server), PATIENCE))


def test_the_counters_count_and_outlive_a_worker(start_server, workers):
    server = start_server("--workers", workers, *METRICS)
    listeners = [server.connect("LISTEN secret") for _ in range(3)]
    sender = server.connect("NOTIFY secret, 'a'; NOTIFY secret, 'b'")
    sender.run("BEGIN; NOTIFY secret, 'never'; ROLLBACK")
    for listener in listeners:
        listener.hear(2)
    with refused("42704", ""):
        server.connect(database="d\0unknown\0on")
    wanted = {"notifications_total": 2, "deliveries_total": 6, "logins_total": 4}
    assert scrape(server).items() >= (wanted | {"clients": 4, "worker_failures_total": 0}).items()
    assert "secret" not in fetch(server)
    server.kill_worker(sender.worker())
    assert scrape(server).items() >= (wanted | {"worker_failures_total": 1}).items()


def test_a_slow_listener_shows_before_and_after_it_is_cut_off(start_server):
    server = start_server("--workers", 1, "--max-backlog", 1, "--max-connections", 2, *METRICS)
    busy, sender = server.connect("LISTEN c"), server.connect()
    assert not server.connect_if_room()
    busy.run("BEGIN")
    for count in range(200):
        if count == 100:
            assert 700_000 < scrape(server)["most_owed_bytes"] < 720_000
        sender.run(f"NOTIFY c, '{'x' * 7000}'")
    assert_closed(busy, "54000", "backlog")
    wanted = {"backlog_disconnects_total": 1, "gap_disconnects_total": 0, "refusals_total": 1}
    assert scrape(server).items() >= wanted.items()
    wait_until(lambda: scrape(server)["owed_bytes"] == 0, "nothing is owed")


@linux_only
def test_neither_a_stopped_worker_nor_silent_scrapers_delay_a_scrape(stack, start_server):
    server = start_server("--workers", 1, *METRICS)
    server.pause_worker(server.workers()[0])
    for _ in range(50):
        dial(stack, server).sendall(b"GET /met")
    server.dial()
    server.wait_for_log("is not taking new clients")
    assert scrape(server)["stalled_workers"] == 1


@pytest.mark.parametrize("request_, status", [
    (b"GET /metrics?a=b HTTP/1.0\n\n", b"200"), (b"GET /metricsx HTTP/1.1\r\n\r\n", b"404"),
    (b"POST /metrics HTTP/1.1\r\n\r\n", b"400"), (startup(), b"400"),
    (b"GET /metrics ".ljust(8192, b"x"), b"400")], ids=range(5))
def test_any_request_gets_an_answer(stack, start_server, request_, status):
    scraper = dial(stack, start_server("--workers", 1, *METRICS))
    scraper.sendall(request_[:2])
    scraper.sendall(request_[2:3] + request_[3:])
    assert scraper.recv(12) == b"HTTP/1.1 " + status


@linux_only
def test_the_port_is_open_only_if_asked_for_and_only_in_the_supervisor(start_server):
    plain, watched = start_server("--workers", 1), start_server("--workers", 1, *METRICS)
    assert len(sockets_of(watched.pid)) == len(sockets_of(plain.pid)) + 1
    assert len(sockets_of(watched.workers()[0])) == len(sockets_of(plain.workers()[0]))


def test_the_manual_has_every_metric(start_server):
    manual = (ROOT / "docs/operating.md").read_text()
    names = [name for name in scrape(start_server("--workers", 1, *METRICS))
             if not name.startswith("nudge_bus_")]
    assert names and [name for name in names if f"`{name}`" not in manual] == []
