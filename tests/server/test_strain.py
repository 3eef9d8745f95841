"""Crowds, large transactions, slow listeners and dying workers."""

import collections
import io
import os
import subprocess
import tempfile
import threading
import time
from pathlib import Path

from harness import (PATIENCE, Case, allow_files, cpu_seconds, eventually, linux_only, main,
                     postgres_tool, query, resident_bytes, startup)

SANITIZED = os.environ.get("NUDGE_SANITIZER", "none") != "none"


class Crowds(Case):
    def gather(self, server, count):
        listeners = []
        while len(listeners) < count:
            group = [self.dial(server) for _ in range(50)]
            for client in group:
                client.send(startup() + query("LISTEN crowd"))
            for client in group:
                client.finish()
                client.finish()
            listeners += group
        self.connect(server, "NOTIFY crowd, 'everyone'")
        for listener in listeners:
            self.assertEqual(listener.hear(1), ["everyone"])

    @linux_only
    def test_ten_thousand_listeners_on_two_workers(self):
        allow_files(10100)
        server = self.start("--workers", 2)
        processes = [server.process.pid, *server.workers()]
        before = sum(map(resident_bytes, processes))
        self.gather(server, 10000)
        each = (sum(map(resident_bytes, processes)) - before) // 10000
        print(f"{each} bytes for each idle listener")
        if not SANITIZED:
            self.assertLessEqual(each, 16 * 1024)

    @linux_only
    def test_two_thousand_workers(self):
        allow_files(2200)
        server = self.start("--workers", "per-connection")
        if not SANITIZED:
            first = self.connect(server, "LISTEN crowd; NOTIFY crowd").worker()
            self.assertLess(resident_bytes(first), 4 << 20, "thousands would not fit in memory")
        self.gather(server, 50 if SANITIZED else 2100)

    @linux_only
    def test_a_large_transaction_arrives_whole_for_linear_work(self):
        server = self.start("--workers", 2)

        def work_for_each(count):
            listener, sender = self.connect(server, f"LISTEN c{count}"), self.connect(server)
            before = sum(map(cpu_seconds, server.workers()))
            sender.run("".join(f"NOTIFY c{count}, '{n}';" for n in range(count)))
            self.assertEqual(listener.hear(count), [str(n) for n in range(count)])
            return (sum(map(cpu_seconds, server.workers())) - before) / count

        small, large = work_for_each(10000), work_for_each(200000)
        print(f"{small * 1e9:.0f} ns of CPU for each of 10,000, {large * 1e9:.0f} of 200,000")
        self.assertLess(large, 6 * small, "quadratic work would make this 20 times as much")


class SlowListeners(Case):
    def flood(self, server, healthy, until):
        sent = []
        while not until(len(sent)):
            sent.append(f"{len(sent)}{'x' * 7000}")
            self.assertLess(len(sent), 10000)
            healthy.run(f"NOTIFY c, '{sent[-1]}'")
        self.assertEqual(healthy.payloads(), sent)
        return sent

    def test_one_that_is_behind_catches_up(self):
        server = self.start("--workers", 2)
        deaf, busy = self.connect(server, "LISTEN c"), self.connect(server, "LISTEN c")
        busy.run("BEGIN")
        sent = self.flood(server, self.connect(server, "LISTEN c"), lambda count: count == 2000)
        self.assertEqual(deaf.hear(len(sent)), sent)
        busy.run("SELECT 1")
        self.assertEqual(busy.notes, [])
        busy.run("COMMIT")
        self.assertEqual(busy.payloads(), sent)

    def test_one_that_never_reads_is_cut_off_without_a_hole(self):
        def test(server):
            deaf = self.connect(server, "LISTEN c")
            sent = self.flood(server, self.connect(server, "LISTEN c"),
                              lambda _: server.logged(f"client {deaf.pid}: .*1 MiB.*not reading"))
            deaf.read_to_end()
            self.assertEqual(deaf.payloads(), sent[:len(deaf.notes)])
        self.each_mode(test, "--max-backlog", 1)

    def test_one_that_stays_in_a_transaction_is_told_why(self):
        def test(server):
            busy = self.connect(server, "LISTEN c")
            busy.run("BEGIN")
            self.flood(server, self.connect(server, "LISTEN c"), lambda count: count == 200)
            self.assert_closed(busy, "54000", "1 MiB.*transaction")
            self.assertEqual(busy.notes, [])
        self.each_mode(test, "--max-backlog", 1)

    @linux_only
    def test_many_that_are_behind_share_one_copy(self):
        server = self.start("--workers", 1)
        for _ in range(100):
            self.connect(server, "LISTEN c").run("BEGIN")
        before = resident_bytes(*server.workers())
        self.flood(server, self.connect(server, "LISTEN c"), lambda count: count == 1000)
        self.assertLess(resident_bytes(*server.workers()) - before, 10 * 1000 * 7000)


class Carnage(Case):
    SCRIPT = "\\set n :n + 1\nNOTIFY c, ':round :client_id :n';"

    def pgbench_while_a_worker_dies(self, server, spared, round_):
        """Returns how many notifications were acknowledged to each client."""
        with tempfile.TemporaryDirectory() as directory:
            Path(directory, "script").write_text(self.SCRIPT)
            pgbench = subprocess.Popen(
                [postgres_tool("pgbench"), "-n", "-c12", "-T1", "-l", "-fscript", "-Dn=0",
                 f"-Dround={round_}"], cwd=directory, env=server.environment(),
                stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            eventually(lambda: any(log.stat().st_size for log in Path(directory).glob("*_log*"))
                       or pgbench.poll() is not None)
            time.sleep(0.3)
            server.kill_worker(next(pid for pid in server.workers() if pid != spared))
            pgbench.wait(PATIENCE)
            log, = Path(directory).glob("*_log*")
            return collections.Counter(f"{round_} {line.split()[0]}"
                                       for line in log.read_text().splitlines())

    def record(self, listener):
        """Only store the bytes, so as to keep up, and let the listener read them afterwards."""
        data = bytearray()
        while not data.endswith(b"Z\0\0\0\5I") and (more := listener.stream.read1(1 << 20)):
            data += more
        listener.stream.close()
        listener.stream = io.BytesIO(data)

    def test_listeners_on_a_spared_worker_miss_nothing(self):
        server = self.start("--workers", 3)
        spared = server.workers()[0]
        clients = [self.connect(server) for _ in range(9)]
        deaf, *listeners = [client for client in clients if client.worker() == spared]
        for listener in deaf, *listeners:
            listener.run("LISTEN c")
        threads = [threading.Thread(target=self.record, args=[each]) for each in listeners]
        for thread in threads:
            thread.start()

        acknowledged = collections.Counter()
        for round_ in range(4):
            acknowledged += self.pgbench_while_a_worker_dies(server, spared, round_)
        for listener, thread in zip(listeners, threads):
            listener.send(query(""))
            thread.join()
            listener.finish()

        heard = collections.Counter()
        for payload in listeners[0].payloads():
            sender, _, number = payload.rpartition(" ")
            heard[sender] += 1
            self.assertEqual(int(number), heard[sender], sender)
        print(f"{sum(acknowledged.values())} acknowledged, {sum(heard.values())} heard")
        self.assertGreater(len(acknowledged), 12)
        self.assertFalse(acknowledged - heard)
        self.assertTrue(listeners[0].notes == listeners[1].notes)


if __name__ == "__main__":
    main()
