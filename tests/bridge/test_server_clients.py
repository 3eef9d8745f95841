"""A database's notifications reach nudge-server's clients, here and through NATS on another bus."""

import select

import pytest

from fixtures.bridges import Bridge
from fixtures.network import HOST
from fixtures.waiting import PATIENCE

psycopg2 = pytest.importorskip("psycopg2")

DATABASE, PREFIX = "sh/op%", "sh%2Fop%25/"


def listen(stack, server):
    client = psycopg2.connect(host=HOST, port=server.port, dbname=DATABASE, user="app")
    stack.callback(client.close)
    client.autocommit = True
    client.cursor().execute('LISTEN "Orders"')
    return client


def hear(client):
    while not client.notifies:
        assert select.select([client], [], [], PATIENCE)[0], "nothing came"
        client.poll()
    note = client.notifies.pop(0)
    return note.channel, note.payload, note.pid


def test_clients_hear_the_database_and_are_told_of_an_outage(stack, postgres, nats, start_hosts,
                                                             start_server):
    near, far = start_hosts(nats, 2, channels=["c/", PREFIX])
    bridge = Bridge(near, "--postgres", postgres.conninfo(), "--channel", "Orders",
                    "--server-database", DATABASE)
    assert far.heard.next()[:2] == (PREFIX.encode() + b"Orders", None)
    servers = [start_server("--workers", "1", "--bus", host.path) for host in (near, far)]

    def new_clients_hear(payload):
        clients = [listen(stack, server) for server in servers]
        pid = int(postgres.sql(f"""NOTIFY "Orders", '{payload}'; SELECT pg_backend_pid()"""))
        assert [hear(client) for client in clients] == [("Orders", payload, pid)] * 2
        return clients

    clients = new_clients_hear("before")
    postgres.process.kill()
    postgres.start()
    bridge.wait_until_live(2)
    for client in clients:
        with pytest.raises(psycopg2.Error) as caught:
            hear(client)
        assert "may have been missed" in f"{caught.value} {client.notices}"
    new_clients_hear("after")
