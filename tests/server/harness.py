"""Real servers for the tests, and a client that shows exactly what is on the wire."""

import ctypes
import os
import re
import resource
import shutil
import signal
import socket
import struct
import subprocess
import sys
import threading
import time
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
SERVER = os.environ["NUDGE_SERVER"]
PATIENCE = 60  # seconds; reached only when something is wrong
MODES = ["2", "per-connection"]

# Meson asks malloc to fill what it returns, which would make each worker's room for the largest
# transaction real memory: too much for thousands of workers.
os.environ.pop("MALLOC_PERTURB_", None)


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)
    return result


def postgres_tool(name):
    """The program itself, since Debian's wrapper finds no pgbench without a server package."""
    found = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}")) or [shutil.which(name)]
    if not found[-1]:
        raise unittest.SkipTest(f"{name} is not installed")
    return Path(found[-1])


def allow_files(count):
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    if most != resource.RLIM_INFINITY and most < count:
        raise unittest.SkipTest(f"needs {count} open files")
    resource.setrlimit(resource.RLIMIT_NOFILE, (count, most))


def cpu_seconds(pid):
    clock = ctypes.c_int()
    assert ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock)) == 0
    return time.clock_gettime(clock.value)


def resident_bytes(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


linux_only = unittest.skipUnless(sys.platform == "linux", "needs Linux's view of processes")


class Server:
    def __init__(self, *options, launcher=()):
        self.process = subprocess.Popen([*launcher, SERVER, "--port", "0", *map(str, options)],
                                        text=True, stdout=subprocess.DEVNULL,
                                        stderr=subprocess.PIPE)
        self.log = []
        self.reader = threading.Thread(target=self.read_log, daemon=True)
        self.reader.start()
        eventually(lambda: self.logged("listening on") or not self.reader.is_alive())
        ports = self.logged(r"listening on 127\.0\.0\.1:(\d+)")
        self.port = int(ports[0]) if ports else None

    def read_log(self):
        with self.process.stderr as lines:
            for line in lines:
                self.log.append(line)

    def logged(self, pattern):
        return re.findall(pattern, "".join(self.log))

    def workers(self):
        ended = self.logged(r"worker (\d+) (?:was killed|exited)")
        return [int(pid) for pid in self.logged(r"started worker (\d+)") if pid not in ended]

    def kill_worker(self, pid):
        os.kill(pid, signal.SIGKILL)
        eventually(lambda: self.logged(f"worker {pid} was killed by signal 9"))

    def stop(self, how=signal.SIGTERM):
        """The log ends only when every process of the server has."""
        self.process.send_signal(how)
        status = self.process.wait(PATIENCE)
        self.reader.join(PATIENCE)
        assert not self.reader.is_alive(), "a worker outlived its supervisor"
        return status

    def environment(self):
        clean = {name: value for name, value in os.environ.items() if not name.startswith("PG")}
        return clean | {"PGHOST": "127.0.0.1", "PGPORT": str(self.port), "PGUSER": "postgres",
                        "LC_ALL": "C"}


class Refused(Exception):
    def __init__(self, body):
        fields = {part[:1]: part[1:].decode() for part in body.split(b"\0")}
        self.severity, self.code, self.message = fields[b"S"], fields[b"C"], fields[b"M"]
        super().__init__(f"{self.severity} {self.code}: {self.message}")


def sized(body):
    return struct.pack("!i", len(body) + 4) + body


def startup(database="postgres"):
    return sized(b"\0\3\0\0" + f"user\0postgres\0database\0{database}\0\0".encode())


def query(sql):
    return b"Q" + sized(sql.encode() + b"\0")


def parse(name, sql):
    return b"P" + sized(f"{name}\0{sql}\0\0\0".encode())


def bind(portal, statement):
    return b"B" + sized(f"{portal}\0{statement}\0".encode() + bytes(6))


def execute(portal):
    return b"E" + sized(portal.encode() + bytes(5))


SYNC = b"S" + sized(b"")


class Client:
    def __init__(self, address):
        self.sock = socket.socket(socket.AF_UNIX if isinstance(address, str) else socket.AF_INET)
        self.sock.settimeout(PATIENCE)
        self.sock.connect(address)
        self.stream = self.sock.makefile("rb")
        self.notes = []  # (channel, payload, pid)

    def start(self, database="postgres"):
        self.send(startup(database))
        self.finish()
        return self

    def close(self):
        self.stream.close()
        self.sock.close()

    def send(self, data):
        self.sock.sendall(data)

    def receive(self):
        """Raises EOFError at the end of the stream, and Refused for a fatal error."""
        try:
            kind, size = struct.unpack("!ci", self.stream.read(5))
            body = self.stream.read(size - 4)
        except (struct.error, ConnectionResetError):
            raise EOFError from None
        if len(body) < size - 4:
            raise EOFError
        if kind == b"A":
            channel, payload, _ = body[4:].decode().split("\0")
            self.notes.append((channel, payload, int.from_bytes(body[:4], "big")))
        elif kind == b"K":
            self.key, self.pid = body, int.from_bytes(body[:4], "big")
        elif kind == b"E" and Refused(body).severity == "FATAL":
            raise Refused(body)
        return kind, body

    def finish(self):
        """Read up to ReadyForQuery, and return the rows or raise the error."""
        rows, error = [], None
        while (message := self.receive())[0] != b"Z":
            kind, body = message
            if kind == b"E":
                error = Refused(body)
            elif kind == b"T":
                self.columns = re.findall(r"(?s)(.*?)\0.{18}", body[2:].decode("latin-1"))
            elif kind == b"D":
                rows.append(list(fields(body[2:])))
        if error:
            raise error
        return rows

    def run(self, sql):
        self.send(query(sql))
        return self.finish()

    def pipeline(self, data):
        """Send while reading, as a client must whose requests and replies outgrow the buffers."""
        sender = threading.Thread(target=self.send, args=[data + SYNC])
        sender.start()
        try:
            return self.finish()
        finally:
            sender.join()

    def worker(self):
        return int(self.run("SHOW nudge.worker_pid")[0][0])

    def hear(self, count):
        while len(self.notes) < count:
            self.receive()
        return self.payloads()

    def payloads(self):
        return [payload for _, payload, _ in self.notes]

    def read_to_end(self):
        """Returns the fatal error that came last, if one did."""
        error = None
        while True:
            try:
                self.receive()
                assert not error, "a message followed a fatal error"
            except Refused as fatal:
                error = fatal
            except EOFError:
                return error


def fields(data):
    while data:
        size = int.from_bytes(data[:4], "big", signed=True)
        yield None if size < 0 else data[4:4 + size].decode()
        data = data[4 + max(size, 0):]


class Case(unittest.TestCase):
    def start(self, *options, launcher=()):
        server = Server(*options, launcher=launcher)
        self.addCleanup(self.check_exit, server)
        self.assertTrue(server.port, server.log)
        return server

    def check_exit(self, server):
        """Only a test kills a worker. Any other end is a crash, or a sanitizer's report."""
        if server.process.poll() is None:
            self.assertEqual(server.stop(), 0, server.log)
        self.assertFalse(server.logged(r"status [1-9]|signal (?!9\b)|runtime error"), server.log)

    def dial(self, server):
        client = Client(("127.0.0.1", server.port))
        self.addCleanup(client.close)
        return client

    def connect(self, server, sql=None, database="postgres"):
        client = self.dial(server).start(database)
        if sql:
            client.run(sql)
        return client

    def each_mode(self, test, *options):
        for mode in MODES:
            with self.subTest(workers=mode):
                test(self.start("--workers", mode, *options))

    def assert_refused(self, code, pattern, action, *arguments):
        with self.assertRaises(Refused) as caught:
            action(*arguments)
        self.assertEqual(caught.exception.code, code, caught.exception)
        self.assertRegex(caught.exception.message, pattern)

    def assert_closed(self, client, code, pattern):
        error = client.read_to_end()
        self.assertIsNotNone(error, "closed without a reason")
        self.assertEqual(error.code, code, error)
        self.assertRegex(error.message, pattern)


def main():
    """Exit with 77 if anything was skipped, so that Meson does not show it as passed."""
    result = unittest.main(exit=False, verbosity=2).result
    sys.exit(1 if not result.wasSuccessful() else 77 if result.skipped else 0)
