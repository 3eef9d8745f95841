"""The measurement behind docs/bridge.md still runs. No time is asserted."""

import re

from bridge.measure import print_table


def test_each_path_has_a_rate(capsys):
    print_table(quick=True)
    assert re.findall(r"^\| (\w+, \w+) \| [1-9]", capsys.readouterr().out, re.M) == [
        "NATS, direct", "NATS, bridged", "PostgreSQL, direct", "PostgreSQL, bridged"]
