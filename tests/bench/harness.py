"""Runs nudge-bench for the tests, and tells Meson when a group of them was skipped."""

import json
import os
import subprocess
import sys
import unittest

BENCH = os.environ["NUDGE_BENCH"]
MOMENT = ["--seconds", "0.02", "--runs", "1"]


def bench(*arguments, **options):
    return subprocess.run([BENCH, *arguments], capture_output=True, text=True, **options)


class BenchTest(unittest.TestCase):
    def measure(self, command, may_skip=()):
        """Run for a moment. Return the records, each of which has a result."""
        scenario, *options = command.split()
        done = bench(scenario, *MOMENT, "--json", *options)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        records = [json.loads(line) for line in done.stdout.splitlines()]
        records = [r for r in records if "skipped" not in r or r["contender"] not in may_skip]
        self.assertTrue(records)
        for record in records:
            if "skipped" in record:
                self.skipTest(f"{record['contender']}: {record['skipped']} {done.stderr}")
            self.assertEqual(record["scenario"], scenario)
            self.assertLess(0, record["min"])
            self.assertLessEqual(record["min"], record[record["judged_by"]])
            self.assertLessEqual(record[record["judged_by"]], record["max"])
        return records


def main():
    result = unittest.main(exit=False, verbosity=2).result
    sys.exit(1 if not result.wasSuccessful() else 77 if result.skipped else 0)
