"""Thousands of listeners, workers or notifications at once."""

import re
import shlex

from fixtures.build import installed, linux_only, sanitized
from fixtures.compare import difference
from fixtures.processes import run
from fixtures.procfs import cpu_seconds, resident_bytes
from fixtures.server import libpq_environment
from fixtures.wire import query, startup


def gather(server, count):
    """Connects so many listeners, all of which must hear one notification."""
    listeners = []
    while len(listeners) < count:
        group = [server.dial() for _ in range(50)]
        for client in group:
            client.send(startup() + query("LISTEN crowd"))
        for client in group:
            client.finish()
            client.finish()
        listeners += group
    server.connect("NOTIFY crowd, 'everyone'")
    for listener in listeners:
        assert listener.hear(1) == ["everyone"]


@linux_only
def test_ten_thousand_listeners_on_two_workers(start_server, allow_files):
    allow_files(10100)
    server = start_server("--workers", 2)
    processes = [server.pid, *server.workers()]
    before = sum(map(resident_bytes, processes))
    gather(server, 10000)
    each = (sum(map(resident_bytes, processes)) - before) // 10000
    print(f"{each} bytes for each idle listener")
    if not sanitized():
        assert each <= 16 * 1024


@linux_only
def test_two_thousand_workers(start_server, allow_files):
    allow_files(2200)
    server = start_server("--workers", "per-connection")
    if not sanitized():
        first = server.connect("LISTEN crowd; NOTIFY crowd").worker()
        assert resident_bytes(first) < 4 << 20, "thousands would not fit in memory"
    gather(server, 50 if sanitized() else 2100)


@linux_only
def test_a_large_transaction_arrives_whole_for_linear_work(start_server):
    server = start_server("--workers", 2)

    def work_for_each(count):
        listener, sender = server.connect(f"LISTEN c{count}"), server.connect()
        before = sum(map(cpu_seconds, server.workers()))
        sender.run("".join(f"NOTIFY c{count}, '{n}';" for n in range(count)))
        assert not difference(listener.hear(count), [str(n) for n in range(count)])
        return (sum(map(cpu_seconds, server.workers())) - before) / count

    small, large = work_for_each(10000), work_for_each(200000)
    print(f"{small * 1e9:.0f} ns of CPU for each of 10,000, {large * 1e9:.0f} of 200,000")
    assert large < 6 * small, "quadratic work would make this 20 times as much"


def test_psql_hears_only_its_channel(start_server, workers, folder):
    """Each of 100 clients notifies a channel of its own for five seconds."""
    server = start_server("--workers", workers)
    pgbench = shlex.quote(str(installed("pgbench")))
    load = f"{pgbench} -n -c 100 -j 2 -T 5 -l -f - 2>&1 && echo success"
    done = run(installed("psql"), "-XAtq", "-c", "LISTEN channel_0", "-c", f"\\! {load}",
               "-c", "SELECT 1", stdin=b"NOTIFY channel_:client_id;", cwd=folder,
               env=libpq_environment(server.port))
    output = done.output + done.log
    sent = sum(len(re.findall("(?m)^0 ", log.read_text())) for log in folder.iterdir())
    assert re.search("(?m)^success$", output)
    assert not re.search("error|aborted", output)
    assert sent > 0
    assert not difference(re.findall(r'notification "(.*)" received', output), ["channel_0"] * sent)
