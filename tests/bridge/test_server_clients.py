"""A database's notifications reach nudge-server's clients, here and through NATS on another bus."""
import os
import re
import select
import signal
import sys

from harness import PATIENCE, Case, Process
from hosts import Host, settle
from servers import HOST, Bridge, Nats, Postgres, main

try:
    import psycopg2
except ImportError:
    print("skipped: psycopg2 is not installed")
    sys.exit(77)

DATABASE, PREFIX = "sh/op%", "sh%2Fop%25/"


def hear(client):
    while not client.notifies:
        assert select.select([client], [], [], PATIENCE)[0], "nothing came"
        client.poll()
    note = client.notifies.pop(0)
    return note.channel, note.payload, note.pid


class Clients(Case):
    def serve(self, bus):
        server = Process(self.stack, os.environ["NUDGE_SERVER"], "--port", "0", "--workers", "1",
                         "--bus", bus.path)
        self.stack.callback(server.kill, signal.SIGTERM)
        server.wait_for_log("listening on")
        return re.search(r"listening on [\d.]+:(\d+)", server.log)[1]

    def listen(self, port):
        client = psycopg2.connect(host=HOST, port=port, dbname=DATABASE, user="app")
        self.stack.callback(client.close)
        client.autocommit = True
        client.cursor().execute('LISTEN "Orders"')
        return client

    def test_clients_hear_the_database_and_are_told_of_an_outage(self):
        postgres, nats = Postgres(self.stack), Nats(self.stack)
        near, far = (Host(self.stack, nats.url, channels=["c/", PREFIX]) for _ in range(2))
        settle(near, far)
        bridge = Bridge(near, "--postgres", postgres.conninfo(), "--channel", "Orders",
                        "--server-database", DATABASE)
        self.assertEqual(far.heard.next()[:2], (PREFIX.encode() + b"Orders", None))
        ports = [self.serve(near), self.serve(far)]

        def check(payload):
            clients = [self.listen(port) for port in ports]
            pid = int(postgres.sql(f"""NOTIFY "Orders", '{payload}'; SELECT pg_backend_pid()"""))
            self.assertEqual([hear(client) for client in clients], [("Orders", payload, pid)] * 2)
            return clients

        clients = check("before")
        postgres.process.kill()
        postgres.start()
        bridge.wait_until_live(2)
        for client in clients:
            with self.assertRaises(psycopg2.Error) as caught:
                hear(client)
            self.assertIn("may have been missed", f"{caught.exception} {client.notices}")
        check("after")


if __name__ == "__main__":
    main("postgres", "initdb", "psql", "nats-server")
