"""A query of the system catalogs is told that there are none, and what to set."""

import pytest

from fixtures.server import Server
from fixtures.wire import Refused, parse, refused


@pytest.fixture(scope="module")
def client(module_stack):
    return Server(module_stack, "--workers", 1).connect()


def assert_explained(client, sql, catalog):
    """In both protocols. Returns the hint."""
    for send in client.run, lambda sql: client.pipeline(parse("", sql)):
        with pytest.raises(Refused) as caught:
            send(sql)
        assert str(caught.value) == (f"ERROR 0A000: cannot read {catalog}: "
                                     "nudge-server has no system catalogs")
        assert client.run("SELECT 1") == [["1"]]
    return caught.value.hint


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
    assert "Set the client" in assert_explained(client, sql, catalog)


@pytest.mark.parametrize("sql", [
    "SELECT pg_catalog.now()", "SELECT 1::pg_catalog.money", "SELECT * FROM pg_sleep(1)",
    "SELECT * FROM pg_catalog.generate_series(1, 2)", "SELECT pg_size FROM jobs",
    "SELECT * FROM app.pg_jobs", "SELECT 'FROM pg_type' FROM jobs -- JOIN pg_class",
    "SELECT now(); SELECT * FROM pg_type", "SELECT count(*) FROM pg_stat_activity",
    "SELECT count(*) FROM pg_catalog.pg_stat_activity"])
def test_other_sql_is_not_taken_for_one(client, sql):
    with refused("0A000", "not a database"):
        client.run(sql)
