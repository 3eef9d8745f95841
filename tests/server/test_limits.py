"""What one connection may ask for, and how it is told no."""

import struct

from harness import Case, Refused, bind, execute, main, parse, query

COUNTERS = ["signaled_needed", "signaled_uncertain", "avoided_wakeups", "already_advancing",
            "already_ahead", "necessary_wakeups", "unnecessary_wakeups"]


def numbered(statement, count):
    return "".join(statement.format(n) + ";" for n in range(count))


class Limits(Case):
    def setUp(self):
        self.server = self.start("--workers", 1)
        self.client = self.connect(self.server)

    def refuses(self, sql, pattern, code="54000"):
        self.assert_refused(code, pattern, self.client.run, sql)
        self.assertEqual(self.client.run("ROLLBACK; SELECT 1"), [["1"]])

    def test_other_sql_is_told_what_the_server_does(self):
        for sql in ["CREATE TABLE t (a int)", "insert into t values (1)", "SELECT * FROM t",
                    "SELECT a, b FROM s.t WHERE a = 1", "SELECT now()", "SELECT 1 + 1",
                    "SELECT count(*) FROM t", "WITH a AS (SELECT 1) SELECT * FROM a",
                    "SELECT (SELECT 1)", "SELECT 1 UNION SELECT 2", "SELECT '{}'::json",
                    "COPY t FROM stdin", "PREPARE TRANSACTION 'x'", "COMMIT PREPARED 'x'",
                    "SHOW ALL", "SELECT CASE WHEN true THEN 1 END", "SELECT DISTINCT 1",
                    "SELECT 1e9999"]:
            self.refuses(sql, "not a database.*LISTEN", "0A000")
        self.refuses("hello", "not a database.*LISTEN", "42601")

    def test_a_bad_escape_clause_on_the_first_token(self):
        for clause in "'a#", "", "u", "/* open", "E'\\u1'":
            with self.assertRaisesRegex(Refused, "ERROR (42601|22025)"):
                self.client.run(f"U&'a' UESCAPE {clause}")

    def test_a_message_is_refused_by_its_length_alone(self):
        self.client.send(b"Q" + struct.pack("!i", 33 << 20))
        self.assert_closed(self.client, "54000", "32 MiB")

    def test_channels(self):
        self.client.run(numbered("LISTEN c{}", 100000))
        self.assertEqual(self.client.run("SELECT pg_listening_channels()"),
                         [[f"c{n}"] for n in range(100000)])
        self.refuses("LISTEN more", "too many channels")
        self.client.run("LISTEN c7; NOTIFY c99999, 'last'")
        self.assertEqual(self.client.payloads(), ["last"])
        self.refuses("UNLISTEN *;" * 200001, "too many LISTENs and UNLISTENs")

    def test_savepoints(self):
        self.client.run("BEGIN;" + numbered("SAVEPOINT s{}", 50000))
        self.refuses("SAVEPOINT more", "too many savepoints")

    def test_statements_and_portals(self):
        run = self.client.pipeline
        run(b"".join(parse(f"s{n}", "SELECT pg_notify($1, $2)") for n in range(50000)))
        self.assert_refused("54000", "too many prepared", run, parse("more", ""))
        self.client.run("DEALLOCATE ALL; BEGIN")
        run(parse("s", "SELECT 1") + b"".join(bind(f"p{n}", "s") for n in range(10000)))
        self.assertEqual(run(execute("p0") + execute("p9999")), [["1"], ["1"]])
        self.assert_refused("54000", "too many portals", run, bind("more", "s"))

    def test_the_memory_of_statements_is_limited_and_given_back(self):
        large = f"SELECT '{'x' * (1 << 20)}'"
        self.assert_refused("54000", "64 MiB", self.client.pipeline,
                            b"".join(parse(f"s{n}", large) for n in range(65)))
        self.client.run("DISCARD ALL")
        self.client.pipeline(parse("s0", large))

    def test_a_transaction_that_is_too_large_sends_nothing(self):
        listener = self.connect(self.server, "LISTEN c")
        self.refuses(numbered(f"NOTIFY c, '{{}}{'x' * 7990}'", 2200), "too many notifications")
        self.client.run(numbered(f"NOTIFY c, '{{}}{'y' * 7990}'", 2000))
        self.assertEqual([text.rstrip("y") for text in listener.hear(2000)],
                         [str(n) for n in range(2000)])

    def test_settings(self):
        self.refuses(f"SET my.value = '{'x' * 4096}'", "4095 bytes")
        self.refuses(f"SET my.value = '{'x' * 4095}';" * 2200, "in one transaction")
        self.refuses(numbered("SET my.n{} = 1", 1001), "too many settings")

    def test_expressions(self):
        self.refuses("SELECT " + "(" * 10000 + "1" + ")" * 10000, "nested", "54001")
        self.refuses("SELECT 1" + "::text" * 10000, "nested", "54001")
        self.refuses("SELECT ''" + " || ''" * 10000, "nested", "54001")
        self.refuses("SELECT 1" + ", 1" * 1664, "1664", "54011")
        self.refuses("SELECT 1" + ", 1" * 50000, "tokens", "54001")
        self.refuses(f"SELECT '{'x' * (1 << 20)}'" + " || ''" * 100, "result exceeds")

    def test_replies_wait_for_a_client_that_reads_late(self):
        self.client.run(f"SET my.value = '{'x' * 4000}'")
        self.client.send(query("SHOW my.value;" * 5000 + "NOTIFY c"))
        other = self.connect(self.server, "LISTEN c")
        self.assertEqual(other.run("SELECT 1"), [["1"]])
        self.assertEqual(other.notes, [])
        self.assertEqual(len(self.client.finish()), 5000)
        other.hear(1)


class Counters(Case):
    def test_wakeups_are_counted_and_reset(self):
        server = self.start("--workers", "per-connection")
        listener, sender = self.connect(server, "LISTEN c"), self.connect(server)
        self.connect(server, "LISTEN other")

        def counters():
            row, = sender.run("SELECT * FROM pg_get_async_wakeup_stats()")
            return dict(zip(sender.columns, map(int, row)))

        for n in range(50):
            sender.run("NOTIFY c")
            listener.hear(n + 1)
        counted = counters()
        self.assertEqual(list(counted), COUNTERS)
        self.assertGreater(counted["necessary_wakeups"], 0)
        self.assertEqual(counted["avoided_wakeups"], 50)
        listener.run("SELECT pg_reset_async_wakeup_stats()")
        self.assertEqual(counters(), dict.fromkeys(COUNTERS, 0))


if __name__ == "__main__":
    main()
