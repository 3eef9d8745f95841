"""Workers are killed in the midst of pgbench's notifications."""

import collections
import io
import signal
import threading

from fixtures.build import installed
from fixtures.compare import difference
from fixtures.server import libpq_environment
from fixtures.wire import query

SCRIPT = "\\set n :n + 1\nNOTIFY c, ':round :client_id :n';"
CLIENTS = 12
TRAFFIC = 10000  # notifications before each death, and again after it


def sender_of(payload):
    return payload.rpartition(" ")[0]


def overhear(watcher, senders):
    """Returns after at least TRAFFIC new notifications, from at least so many senders."""
    watcher.run("LISTEN c")
    heard = set()
    while len(heard) < senders:
        watcher.notes.clear()
        heard.update(map(sender_of, watcher.hear(TRAFFIC)))
    watcher.run("UNLISTEN c")


def record(listener):
    """Only stores the bytes, so as to keep up, and lets the listener read them afterwards."""
    data = bytearray()
    while not data.endswith(b"Z\0\0\0\5I") and (more := listener.stream.read1(1 << 20)):
        data += more
    listener.stream.close()
    listener.stream = io.BytesIO(data)


def test_listeners_on_a_spared_worker_miss_nothing(start, start_server, folder):
    server = start_server("--workers", 3)
    spared = server.workers()[0]
    clients = [server.connect() for _ in range(12)]
    watcher, deaf, *listeners = [client for client in clients if client.worker() == spared]
    for listener in deaf, *listeners:
        listener.run("LISTEN c")
    threads = [threading.Thread(target=record, args=[each], daemon=True) for each in listeners]
    for thread in threads:
        thread.start()

    (folder / "script").write_text(SCRIPT)
    acknowledged = collections.Counter()
    for round_ in range(4):
        pgbench = start(installed("pgbench"), "-n", f"-c{CLIENTS}", "-T600", "-l", "-fscript",
                        "-Dn=0", f"-Dround={round_}", cwd=folder,
                        env=libpq_environment(server.port))
        overhear(watcher, CLIENTS)
        server.kill_worker(next(pid for pid in server.workers() if pid != spared))
        server.wait_for_log("started worker", 4 + round_)
        overhear(watcher, 1)
        pgbench.stop(signal.SIGALRM)  # which tells pgbench that its time is up
        assert "aborted" in pgbench.log, "the worker that died had none of its clients"
        log = (folder / f"pgbench_log.{pgbench.pid}").read_text()
        acknowledged.update(f"{round_} {line.split()[0]}" for line in log.splitlines())

    for listener, thread in zip(listeners, threads):
        listener.send(query(""))
        thread.join()
        listener.finish()
    heard = collections.Counter()
    for payload in listeners[0].payloads():
        heard[sender_of(payload)] += 1
        assert int(payload.split()[-1]) == heard[sender_of(payload)], payload
    print(f"{sum(acknowledged.values())} acknowledged, {sum(heard.values())} heard")
    assert len(acknowledged) > CLIENTS
    assert not acknowledged - heard
    assert not difference(listeners[0].notes, listeners[1].notes)
