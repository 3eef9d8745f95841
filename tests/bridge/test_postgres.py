"""One LISTEN connection to a real PostgreSQL feeds a bus."""
import contextlib
import os

from harness import Bus, Case, Process
from servers import HOST, Bridge, Cable, Postgres, find, main, refusal

BRIDGES = "FROM pg_stat_activity WHERE application_name = 'nudge-bridge'"


def literal(text):
    return "'" + text.replace("'", "''") + "'"


class Feed(Case):
    @classmethod
    def setUpClass(cls):
        stack = contextlib.ExitStack()
        cls.addClassCleanup(stack.close)
        cls.pg = Postgres(stack)

    def setUp(self):
        super().setUp()
        self.bus = Bus(self.stack)

    def bridge(self, *words, conninfo=None, **options):
        return Bridge(self.bus, "--postgres", conninfo or self.pg.conninfo(), "--channel", *words,
                      **options)

    def notify(self, channel, payload):
        self.pg.sql(f"SELECT pg_notify({literal(channel)}, {literal(payload)})")

    def test_a_trigger_reaches_100_processes_over_one_connection(self):
        listeners = [self.bus.listen("orders") for _ in range(100)]
        self.bridge("orders", conninfo=self.pg.conninfo("app") + " password=" + self.pg.PASSWORD)
        pid = int(self.pg.sql("""
            CREATE TABLE orders (id int);
            CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql AS
                $$ BEGIN PERFORM pg_notify('orders', NEW.id::text); RETURN NULL; END $$;
            CREATE TRIGGER tell AFTER INSERT ON orders FOR EACH ROW EXECUTE FUNCTION tell();
            BEGIN; INSERT INTO orders VALUES (0); ROLLBACK;
            INSERT INTO orders VALUES (1), (2), (3);
            SELECT pg_backend_pid()"""))
        self.assertEqual(len({listener.child.pid for listener in listeners}), 100)
        for listener in listeners:
            self.assertEqual([listener.next()[1:3] for _ in range(4)],
                             [(None, 0), (b"1", pid), (b"2", pid), (b"3", pid)])
        self.assertEqual(self.pg.sql(f"SELECT count(*) {BRIDGES} AND usename = 'app'"), "1")
        self.bus.peer("barrier")

    def test_the_server_is_killed_and_restarted_mid_stream(self):
        listener = self.bus.listen("a")
        bridge = self.bridge("a")
        listener.until(None)
        stream = Process(self.stack, find("psql"), "-Xq", self.pg.conninfo(), "-c", """
            DO $$ BEGIN FOR n IN 1..100000 LOOP
                PERFORM pg_notify('a', n::text); COMMIT; PERFORM pg_sleep(0.001);
            END LOOP; END $$""")
        self.assertEqual(listener.next().payload, b"1")
        self.pg.process.kill()
        self.assertNotEqual(stream.wait(), 0)
        bridge.wait_for_log("still trying")
        self.bus.publish("a", b"down")
        before = [event.payload for event in listener.until(b"down")]
        self.assertEqual(before, [b"%d" % (n + 2) for n in range(len(before))])

        self.pg.start()
        self.assertEqual(listener.next().payload, None)
        self.notify("a", "new")
        self.assertEqual(listener.next().payload, b"new")

    def test_a_silently_dead_link_is_noticed(self):
        cable, listener = Cable(self.stack, self.pg.port), self.bus.listen("a")
        bridge = self.bridge("a", "--timeout", "4", conninfo=self.pg.conninfo(port=cable.port))
        listener.until(None)
        cable.cut = True
        self.notify("a", "missed")
        bridge.wait_for_log("the server is silent")
        cable.cut = False
        self.assertEqual(listener.next().payload, None)
        self.notify("a", "new")
        self.assertEqual(listener.next().payload, b"new")

    def test_an_idle_link_is_probed_and_kept(self):
        listener = self.bus.listen("a")
        self.bridge("a", "--timeout", "6")
        self.pg.sql(f"""DO $$ BEGIN WHILE NOT EXISTS (SELECT {BRIDGES} AND query = '') LOOP
                            PERFORM pg_sleep(0.02), pg_stat_clear_snapshot();
                        END LOOP; END $$""")
        self.notify("a", "later")
        self.assertEqual([listener.next().payload for _ in range(2)], [None, b"later"])

    def test_names_are_taken_exactly_and_never_as_sql(self):
        names = ["Mixed", 'x"; NOTIFY a; --', "a b", "é'\\", "dot.", "n" * 63]
        listener = self.bus.listen(*names, "mixed", "a")
        self.bridge(*names, "Mixed")
        self.assertEqual(sorted(listener.next()[:2] for _ in names),
                         sorted((name.encode(), None) for name in names))
        for name in ["mixed", "dot.x", *names]:
            self.notify(name, name + "\n" + "é" * 3900)
        self.assertEqual([listener.next()[:2] for _ in names],
                         [(name.encode(), (name + "\n" + "é" * 3900).encode()) for name in names])

    def test_a_name_that_postgresql_cannot_hold_is_explained(self):
        self.assertIn("channel 2 has 64 bytes", refusal(
            self.bus, "--postgres", self.pg.conninfo(), "--channel", "a", "n" * 64))
        self.bridge(b"\xff", live=False).wait_for_log("a --channel is not text")

    def test_a_burst_on_many_channels_arrives_in_order(self):
        listener = self.bus.listen("db%2F%25/")
        self.bridge(*map(str, range(2000)), "--server-database", "db/%")
        self.pg.sql("SELECT count(pg_notify((n % 2000)::text, n::text)) "
                    "FROM generate_series(0, 19999) n")
        events = [listener.next()[:2] for _ in range(22000)]
        self.assertEqual({payload for _, payload in events[:2000]}, {None})
        self.assertTrue(events[2000:] == [(b"db%%2F%%25/%d" % (n % 2000), b"%d" % n)
                                          for n in range(20000)])

    def test_a_stalled_subscriber_does_not_fill_the_databases_queue(self):
        listener = self.bus.listen("a")
        bridge = self.bridge("a", "--buffer", "1")
        listener.until(None)
        listener.pause()
        self.pg.sql("SELECT count(pg_notify('a', rpad(n::text, 7000))) "
                    "FROM generate_series(1, 2000) n; NOTIFY a, 'end'")
        bridge.wait_for_log("dropping messages")
        listener.resume()
        self.assertIn(None, [event.payload for event in listener.until(b"end")])

    def test_a_second_bridge_is_refused_only_if_it_would_repeat_the_first(self):
        first = self.bridge("a")
        uri = f"postgresql://admin@{HOST}:{self.pg.port}/postgres"
        self.assertIn(f"pid {first.child.pid} already links",
                      refusal(self.bus, "--postgres", uri, "--channel", "a", "b", status=1))
        self.bridge("a", "--server-database", "postgres")
        self.bridge("a", conninfo=self.pg.conninfo() + " dbname=template1")

    def test_no_secret_reaches_the_log(self):
        server, app = f"{HOST}:{self.pg.port}", self.pg.conninfo("app")
        for cause, conninfo, env in [
                ("is live", f"postgres://app:hunter2@{server}/postgres", {}),
                ("is live", app, {"PGPASSWORD": "hunter2"}),
                ("password authentication failed", app + " password=hunter3", {}),
                ("does not support SSL", app + " password=hunter2 sslmode=require", {})]:
            bridge = self.bridge("a", conninfo=conninfo, live=False, env=os.environ | env)
            bridge.wait_for_log(cause)
            bridge.kill()
            self.assertNotIn("hunter", bridge.log)
            self.assertRegex(bridge.log, "^(nudge-bridge: .*\n)+$")

        for cause, *words in [
                ("word without =", app + " password=my hunter2"),
                ("open quote", app + " password='hunter2"),
                ("bad % escape", f"postgres://app:hunter%zz@{server}/postgres"),
                ("unknown key", f"postgress://app:hunter2@{server}/postgres"),
                ("%40", f"postgres://app:x@hunter2@{server}/postgres"),
                ("%2F", f"postgres://{server}/hunter2@{server}/postgres"),
                ("port is not a number", f"postgres://{HOST}:hunter2"),
                ("user runs into", self.pg.conninfo("") + " password=hunter2"),
                ("user runs into", app + ";Password=hunter2"),
                ("dbname runs into", f"{app} dbname=postgres://app:hunter2@{server}"),
                ("belongs to no option", app, "password=hunter2"),
                ("are for --nats", app, "--tls-ca", "file")]:
            with self.subTest(words):
                text = refusal(self.bus, "--postgres", *words, "--channel", "a")
                self.assertIn(cause, text)
                self.assertNotIn("hunter", text)


if __name__ == "__main__":
    main("postgres", "initdb", "psql")
