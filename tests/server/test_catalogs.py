"""A query of the system catalogs is told that there are none, and what to set."""

import asyncio

import pytest

from fixtures.build import node_with, ruby_with
from fixtures.network import HOST
from fixtures.processes import run
from fixtures.server import Server, libpq_environment
from fixtures.wire import parse, refused


@pytest.fixture(scope="module")
def server(module_stack):
    return Server(module_stack, "--workers", 1)


@pytest.fixture
def client(server):
    return server.connect()


def test_sqlalchemy_is_told_the_setting_with_which_it_works(server, client):
    pytest.importorskip("psycopg2")
    sqlalchemy = pytest.importorskip("sqlalchemy")

    def notify(**settings):
        engine = sqlalchemy.create_engine(f"postgresql+psycopg2://u@{HOST}:{server.port}/postgres",
                                          poolclass=sqlalchemy.pool.NullPool, **settings)
        with engine.begin() as connection:
            connection.execute(sqlalchemy.text("NOTIFY orm, 'sent'"))

    client.run("LISTEN orm")
    with pytest.raises(sqlalchemy.exc.NotSupportedError, match="use_native_hstore=False"):
        notify()
    notify(use_native_hstore=False)
    assert client.hear(1) == ["sent"]


def test_active_record_is_told_to_use_its_driver(server):
    script = "ActiveRecord::Base.establish_connection('postgresql:///postgres').connection"
    log = run(*ruby_with("logger", "pg", "active_record"), "-e", script, status=1,
              env=libpq_environment(server.port)).log
    assert "no system catalogs" in log and "Active Record and Sequelize have no such" in log


def test_sequelize_is_told_to_use_its_driver(server):
    script = (f"new (require('sequelize'))('postgres://u@{HOST}:{server.port}/postgres')"
              ".authenticate()")
    log = run(node_with("pg", "sequelize"), "-e", script, status=1).log
    assert "no system catalogs" in log and "Active Record and Sequelize have no such" in log


def test_npgsql_is_told_its_setting(client):
    """Npgsql is not run. This is an outline of the batch with which its source loads types."""
    with refused("0A000", "cannot read pg_type: .* no system catalogs") as caught:
        client.run("""SELECT version();
            SELECT ns.nspname, t.oid FROM (
                -- a comment
                SELECT typ.oid, CASE WHEN typ.typtype='d' THEN typ.typbasetype END AS elemtypoid
                FROM pg_type AS typ LEFT JOIN pg_class AS cls ON (cls.oid = typ.typrelid)
            ) AS t JOIN pg_namespace AS ns ON (ns.oid = typnamespace);
            SELECT pg_type.oid, enumlabel FROM pg_enum JOIN pg_type ON pg_type.oid=enumtypid;""")
    assert "Server Compatibility Mode=NoTypeLoading" in caught.value.hint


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
