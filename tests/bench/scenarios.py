"""Each scenario runs for a moment, and its figures agree with one another. No time is asserted."""

import os
import sys
import unittest

from harness import MOMENT, BenchTest, bench, main

LATCHES = ["futex", "eventfd", "fifo", "signal", "host-signal", "signalfd"]
DECADES = ["under_10us", "under_100us", "under_1ms", "under_10ms", "under_100ms", "over_100ms"]
# Which latches there are depends on the platform, and on whether the kqueue back ends are in use.
PLATFORM_LATCHES = ["nudge-futex", "nudge-eventfd", "nudge-signalfd"]


def by_name(records):
    return {record["contender"]: record for record in records}


class Storm(BenchTest):
    def test_ratios_and_wake_calls(self):
        found = by_name(self.measure("storm --senders 3 --runs 3", PLATFORM_LATCHES))
        always, nudge = found["kill-always"], found["nudge"]
        self.assertEqual((nudge["senders"], nudge["runs"]), (3, 3))
        self.assertEqual(always["wake_calls_per_send"], 1)
        self.assertTrue(0 < found["nudge-handler"]["wake_calls_per_send"] <= 1)
        self.assertLessEqual(nudge["wake_calls_per_send"], 1)
        self.assertGreater(nudge["takes_per_second"], 0)
        for rival in ("kill-always", "kill-if-zero"):
            expected = nudge["per_second"] / found[rival]["per_second"]
            self.assertAlmostEqual(nudge["ratios"][rival] / expected, 1, places=3)

    def test_table(self):
        done = bench("storm", "--senders", "2", *MOMENT)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assertRegex(done.stdout, r"storm: senders=2 .*\n  contender +sends/s +spread")
        self.assertRegex(done.stdout, r"\n  nudge .* x kill-always, .* x kill-if-zero\n")

    def test_progress_shows_on_a_terminal(self):
        ours, theirs = os.openpty()
        bench("storm", "--senders", "1", "--contenders", "nudge", *MOMENT,
              preexec_fn=lambda: os.dup2(theirs, 2))
        os.write(theirs, b".")
        self.assertIn(b"storm, run 1 of 1: nudge", os.read(ours, 1000))
        os.close(ours)
        os.close(theirs)

    def test_options_as_people_type_them(self):
        done = bench("Storm", "--senders", " 1, 2,", "--contenders", "NUDGE , nudge", *MOMENT)
        self.assertEqual(done.stdout.count("\n  nudge "), 2, done.stderr)


class Mistakes(BenchTest):
    def test_each_is_named_and_nothing_runs(self):
        mistakes = {
            "": "Usage",
            "gale": 'no scenario is called "gale"',
            "storm --senders 0": '--senders takes a whole number from 1 to 1024, not "0"',
            "storm --senders 1,2x": 'not "2x"',
            "storm --senders 1.5": "whole number",
            "storm --senders ,": "--senders needs a value",
            "storm --senders " + "1," * 33: "at most 32 values",
            "storm --seconds nan": "--seconds takes a number",
            "storm --runs 100": "from 1 to 99",
            "storm --contenders kill": "kill-if-zero",
            "storm --listeners 2": "--listeners",
            "storm 16": 'unexpected argument "16"',
        }
        if sys.platform == "linux":
            mistakes |= {
                "roundtrip --mode warm": "asleep",
                "roundtrip --mode hot --contenders futex": "none of --contenders",
                "stream --size 64,100": "multiple of 8, not 100",
                "server --channels 8000 --listeners 8000": "the limit is 8000",
                "server --preset 2 --listeners 5": "one or the other",
            }
        for command, message in mistakes.items():
            with self.subTest(command):
                done = bench(*command.split())
                self.assertEqual((done.returncode, done.stdout), (2, ""))
                self.assertIn(message, done.stderr)


class Library(BenchTest):
    def test_roundtrip(self):
        names = ["nudge", "cache-line", "futex", "eventfd", "pipe", "kill", "signalfd",
                 *(f"nudge-{latch}" for latch in LATCHES)]
        records = self.measure("roundtrip --contenders " + ",".join(names), PLATFORM_LATCHES)
        self.assertLessEqual(set(names) - set(PLATFORM_LATCHES), set(by_name(records)))
        for record in records:
            self.assertLessEqual(record["ns"], record["p99_ns"])
        self.assertEqual({r["mode"]: r["judged_by"] for r in records},
                         {"asleep": "ns", "hot": "ns", "busy": "p99_ns"})

    def test_stream(self):
        records = self.measure("stream --subscribers 1,5 --contenders nudge")
        self.assertEqual([(r["size"], r["publishers"]) for r in records[::2]],
                         [(64, 1), (8192, 1), (64, 8)])
        for record in records:
            self.assertAlmostEqual(record["per_second"] / record["sent_per_second"],
                                   record["subscribers"], places=4)

    def test_idle(self):
        records = self.measure("idle --members 0,300 --subscriptions 100")
        self.assertEqual([(r["members"], r["subscriptions"], r["idle_wakeups_per_publish"])
                          for r in records if r["contender"] == "nudge"],
                         [(0, 1, 0), (300, 1, 0), (1, 100, 0)])

    def test_trickle(self):
        self.assertIn("futex", self.measure("trickle --contenders futex,nudge")[1]["ratios"])


class Peer:
    def test_every_scenario(self):
        for command in ("roundtrip", "stream --subscribers 3 --publishers 2 --size 8192"):
            self.assertEqual(set(by_name(self.measure(f"{command} --contenders {self.names}"))),
                             set(self.names.split(",")))
        self.measure("trickle --contenders " + self.names.split(",")[0])


class ZeroMQ(Peer, BenchTest):
    names = "zeromq"


class Iceoryx(Peer, BenchTest):
    names = "iceoryx,iceoryx-polling"

    def test_skipped_without_roudi(self):
        done = bench("trickle", "--contenders", "iceoryx", *MOMENT, env={**os.environ, "PATH": "/"})
        self.assertEqual(done.returncode, 0)
        self.assertRegex(done.stdout, "iceoryx +skipped: .*not installed")


class ServerTest(BenchTest):
    def measure_server(self, contenders):
        records = self.measure("server --channels 3 --listeners 2 --notifiers 2 --batch 5 "
                               f"--sleep 0.001 --sleep-exp 2 --contenders {contenders}")
        self.assertEqual(len(records), len(contenders.split(",")))
        for record in records:
            self.assertAlmostEqual(record["received_per_second"] / record["per_second"], 2, 4)
            received = sum(record[decade] for decade in DECADES)
            self.assertGreaterEqual(received, 3 * 2 * 2 * 5)
            self.assertEqual(received % (2 * 5), 0)
        return records


class Server(ServerTest):
    def test_both_worker_modes(self):
        for record in self.measure_server("nudge,nudge-per-connection"):
            self.assertIn("necessary_wakeups", record)

    def test_bars(self):
        self.measure("server --contenders nudge")
        done = bench("server", "--contenders", "nudge", "--duration", "0.02", "--runs", "1")
        self.assertRegex(done.stdout, r"(?s)under 0.01 ms.*#.*over 100 ms.*already_ahead")


class Coalescing(ServerTest):
    @unittest.skipIf(os.environ["NUDGE_KQUEUE"] == "true", "the kqueue back ends have no signalfd")
    def test_on_and_off(self):
        records = self.measure_server("nudge-uncoalesced,nudge-coalesced")
        self.assertIn("nudge-uncoalesced", records[1]["ratios"])


class Postgres(ServerTest):
    def test_a_real_one(self):
        self.assertNotIn("necessary_wakeups", self.measure_server("postgres")[0])

    def test_a_directory_without_one(self):
        self.measure("server --contenders nudge")
        done = bench("server", "--postgres", "/no/such", *MOMENT)
        self.assertEqual(done.returncode, 2)
        self.assertIn("/no/such/initdb: No such file", done.stderr)


if __name__ == "__main__":
    main()
