"""The limits of arrays and JSON, and what is left out. sets.jsonl has PostgreSQL's answers."""

import json
import struct

import pytest

from fixtures.compare import difference
from fixtures.server import Server
from fixtures.wire import bind, execute, parse, refused, sized

MIB = 1 << 20


@pytest.fixture(scope="module")
def server(module_stack):
    return Server(module_stack, "--workers", 1)


@pytest.fixture
def client(server):
    client = server.connect()
    yield client
    assert client.run("ROLLBACK; SELECT 1") == [["1"]]
    client.close()


def repeated(item, count):
    return ",".join([item] * count)


def bind_values(portal, statement, values):
    fields = b"".join(struct.pack("!i", len(value)) + value.encode() for value in values)
    return b"B" + sized(f"{portal}\0{statement}\0\0\0".encode() + struct.pack("!h", len(values))
                        + fields + bytes(2))


@pytest.mark.parametrize("source, brackets", [("unnest($1::text[])", "{}"),
                                              ("json_array_elements_text($1)", "[]"),
                                              ("jsonb_array_elements_text($1)", "[]")])
def test_a_large_batch_arrives_whole_and_in_order(server, client, source, brackets):
    listener = server.connect("LISTEN jobs")
    payloads = [f"job {n}" for n in range(30000)]
    text = brackets[0] + json.dumps(payloads)[1:-1] + brackets[1]
    client.pipeline(parse("", f"SELECT pg_notify('jobs', p) FROM {source} p")
                    + bind_values("", "", [text]) + execute(""))
    assert not difference(listener.hear(len(payloads)), payloads)
    listener.close()


@pytest.mark.parametrize("value", ["'{%s}'::text[]", "'[%s]'::json", "'[%s]'::jsonb"])
def test_elements(client, value):
    assert client.run(f"SELECT ({value % repeated('1', 10 ** 6)})::name")[0][0][1:3] == "1,"
    with refused("54000", "1000000 elements"):
        client.run("SELECT " + value % repeated("1", 10 ** 6 + 1))


@pytest.mark.parametrize("value", ["'{\"%s\"}'::text[]", "'[\"%s\"]'::json", "'[\"%s\"]'::jsonb"])
def test_size(client, value):
    with refused("54000", "16 MiB"):
        client.run("SELECT " + value % ("x" * (16 * MIB - 3)))


@pytest.mark.parametrize("kind", ["json", "jsonb"])
def test_nesting(client, kind):
    inner = "[" * 199 + "]" * 199
    assert client.run(f"SELECT {kind}_array_elements_text('[{inner}]')") == [[inner]]
    for text in f"[[{inner}]]", "[" * MIB, '{"a":' * 201:
        with refused("54001", "200 deep"):
            client.run(f"SELECT '{text}'::{kind}")


def test_digits_of_a_number(client):
    assert client.run("SELECT '1e999'::jsonb, '1e9999'::json") == [["1" + "0" * 999, "1e9999"]]
    with refused("54000", "1,000 digits"):
        client.run("SELECT '1e1000'::jsonb")


@pytest.mark.parametrize("value", ["'[%s]'::jsonb", "'{%s}'::jsonb[]"])
def test_exponents_cannot_make_a_small_value_huge(client, value):
    with refused("54000", "16 MiB"):
        client.run("SELECT " + value % repeated("1e999", 200000))


def test_nor_can_quoting_an_array_over_and_over(client):
    with refused("54000", "MiB"):
        client.run("SELECT " + "ARRAY[" * 40 + "'\"'" + "]::text" * 40)


def test_a_large_value_cannot_be_used_in_every_row_of_a_large_set(client):
    with refused("54000", "128 MiB"):
        client.pipeline(parse("", "SELECT $1::text::name FROM unnest($2::text[])")
                        + bind_values("", "", ["x" * MIB, "{%s}" % repeated("1", 100000)])
                        + execute(""))


def test_nor_be_converted_over_and_over(client):
    with refused("54000", "128 MiB"):
        client.run("SELECT '%s'" % ("x" * MIB) + "::bpchar::text" * 90)


def test_the_sets_of_open_portals_count_as_their_memory(client):
    client.run("BEGIN")
    client.pipeline(parse("large", "SELECT FROM unnest('{%s}'::text[])" % ("x" * 4 * MIB)))
    client.pipeline(b"".join(bind(f"p{n}", "large") for n in range(20)))
    with refused("54000", "portals exceed the limit of 64 MiB"):
        client.pipeline(b"".join(execute(f"p{n}") for n in range(20)))
    client.run("ROLLBACK")
    assert client.pipeline(bind("p", "large") + execute("p")) == [[]]


def test_a_portal_whose_set_failed_cannot_go_on_with_a_part_of_it(client):
    client.run("BEGIN")
    client.pipeline(parse("", r"""SELECT json_array_elements_text('["a", "\u0000"]')""")
                    + bind("p", ""))
    client.run("SAVEPOINT s")
    with refused("22P05", "u0000"):
        client.pipeline(execute("p"))
    client.run("ROLLBACK TO s")
    with refused("34000", "does not exist"):
        client.pipeline(execute("p"))


def test_columns_after_from(client):
    assert client.run(f"SELECT * FROM unnest({repeated('ARRAY[1]', 16)})") == [["1"] * 16]


@pytest.mark.parametrize("sql", [
    "SELECT ARRAY[[1]]", "SELECT ARRAY[ARRAY[1]]", "SELECT ARRAY(SELECT 1)", "SELECT ARRAY[1.5]",
    "SELECT ARRAY['a'] || 'b'", "SELECT '[]'::jsonb || '[]'", "SELECT (ARRAY[1])[1]",
    "SELECT '{}'::json -> 'a'", "SELECT '1'::jsonb::int",
    "SELECT unnest(ARRAY[1]) FROM unnest(ARRAY[1])", "SELECT unnest(ARRAY[unnest(ARRAY[1])])",
    "SELECT unnest(ARRAY[1]), pg_listening_channels()",
    "SELECT pg_listening_channels(), unnest(ARRAY[1])",
    "SELECT t FROM unnest(ARRAY[1]) WITH ORDINALITY t(p)", "SELECT t FROM (SELECT 1) t",
    "SELECT * FROM (SELECT) t", "SELECT * FROM (SELECT 1 FROM unnest(ARRAY[1])) t",
    "WITH w AS (SELECT 1) SELECT 2", "WITH w AS (SELECT 1) SELECT * FROM other",
    "WITH RECURSIVE w AS (SELECT 1) SELECT * FROM w",
    "SELECT p FROM unnest(ARRAY[1]) p ORDER BY p", "SELECT p FROM unnest(ARRAY[1]) p WHERE p",
    "SELECT p FROM unnest(ARRAY[1]) WITH ORDINALITY t(p, n) ORDER BY n DESC",
    "SELECT p AS n FROM unnest(ARRAY[1]) WITH ORDINALITY t(p, n) ORDER BY n",
    f"SELECT * FROM unnest({repeated('ARRAY[1]', 17)})",
    f"SELECT * FROM unnest({repeated('ARRAY[1]', 16)}) WITH ORDINALITY",
    f"SELECT * FROM (SELECT {repeated('1', 17)}) t",
    f"SELECT * FROM (SELECT 1) t({repeated('a', 17)})"])
def test_what_is_left_out_is_refused_and_not_run_otherwise(client, sql):
    with refused("0A000", "not a database"):
        client.run(sql)
