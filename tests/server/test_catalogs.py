"""A query of the system catalogs is told that there are none, and what to set.

start_ups.json has the queries that each client was seen to send, up to its first of a catalog.
Npgsql was not run: its query is an outline of the one in its source.
"""

import asyncio
import json
from pathlib import Path

import pytest

from fixtures.network import HOST
from fixtures.server import Server
from fixtures.wire import parse, refused


START_UPS = json.loads(Path(__file__).with_name("start_ups.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def server(module_stack):
    return Server(module_stack, "--workers", 1)


@pytest.fixture
def client(server):
    return server.connect()


@pytest.mark.parametrize("start_up", START_UPS, ids=lambda start_up: start_up["client"])
def test_a_client_gets_as_far_as_the_catalogs_and_is_told_what_to_do(client, start_up):
    *before, last = start_up["queries"]
    for sql in before:
        client.run(sql)
    with refused("0A000", f"cannot read {start_up['catalog']}: .* no system catalogs") as caught:
        client.run(last)
    assert start_up["advice"] in caught.value.hint


def test_asyncpg_is_told_which_arrays_need_no_catalog(server, client):
    asyncpg = pytest.importorskip("asyncpg")
    sql = "SELECT pg_notify('jobs', p::text) FROM unnest($1::{}[]) p"

    async def scenario():
        sender = await asyncpg.connect(host=HOST, port=server.port, user="u", database="postgres")
        with pytest.raises(asyncpg.FeatureNotSupportedError, match=r"(?s)no system cat.*text\[]"):
            await sender.execute(sql.format("int"), [1])
        await sender.execute(sql.format("text"), ["a", None, "b c"])
        await sender.close()

    client.run("LISTEN jobs")
    asyncio.run(scenario())
    assert client.hear(3) == ["a", "", "b c"]


@pytest.mark.parametrize("sql, catalog", [
    ("select * from PG_CLASS", "pg_class"),
    ("TABLE pg_settings", "pg_settings"),
    ('SELECT 1 FROM "pg_catalog" /* ; */ . "pg_type"', "pg_catalog.pg_type"),
    ("SELECT 1 FROM app.information_schema.tables", "information_schema.tables"),
    ("SELECT 1 FROM jobs j, pg_locks l", "pg_locks"),
    ("SELECT 1 FROM (pg_enum CROSS JOIN jobs)", "pg_enum"),
    ("SELECT 1 FROM unnest(ARRAY[1]) n JOIN pg_type ON oid = n", "pg_type"),
    ("SELECT 1 FROM pg_stat_activity JOIN pg_locks USING (pid)", "pg_locks"),
    ("SELECT CASE WHEN EXISTS (SELECT FROM ONLY pg_proc) THEN ';' END", "pg_proc"),
    ("WITH RECURSIVE t AS (SELECT oid FROM pg_type) TABLE t", "pg_type"),
    ("UPDATE pg_settings SET setting = 1", "pg_settings"),
    ("SELECT " + "(" * 1000 + "SELECT 1 FROM pg_am" + ")" * 1000, "pg_am")],
    ids=lambda text: text[:50])
def test_wherever_the_catalog_stands(client, sql, catalog):
    for send in client.run, lambda sql: client.pipeline(parse("", sql)):
        with refused("0A000", f"^cannot read {catalog}: nudge-server has no system catalogs$"):
            send(sql)
        assert client.run("SELECT 1") == [["1"]]


@pytest.mark.parametrize("sql", [
    "SELECT pg_catalog.now()", "SELECT 1::pg_catalog.money", "SELECT * FROM pg_sleep(1)",
    "SELECT * FROM pg_catalog.generate_series(1, 2)", "SELECT pg_size FROM jobs",
    "SELECT * FROM app.pg_jobs", "SELECT 'FROM pg_type' FROM jobs -- JOIN pg_class",
    "SELECT now(); SELECT * FROM pg_type", "SELECT count(*) FROM pg_stat_activity",
    "SELECT count(*) FROM pg_catalog.pg_stat_activity"])
def test_other_sql_is_not_taken_for_one(client, sql):
    with refused("0A000", "not a database"):
        client.run(sql)
