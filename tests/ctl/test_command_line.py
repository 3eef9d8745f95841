"""What nudgectl says of a command line that it cannot use."""

import pytest

from fixtures.buses import assert_ctl_refuses, ctl

# The cause that must be named, the command, and what follows the bus.
MISTAKES = [
    ("no command 'lisen'", "lisen"),
    ("too few", "work", "q"),
    ("too many", "publish", "a", "b", "c"),
    ("no option '--jsno'", "members", "--jsno"),
    ("put -- before", "publish", "a", "-5"),
    ("members takes no --count", "members", "--count", "1"),
    ("--count needs a value", "listen", "a", "--count"),
    ("--json takes no value", "members", "--json=1"),
    ("whole number from 1", "listen", "a", "--count", "-1"),
    ("whole number from 1", "listen", "a", "--count", "9" * 30),
    ("seconds", "listen", "a", "--timeout", "1,5"),
    ("seconds", "listen", "a", "--timeout", "nan"),
    ("one of --raw and --json", "listen", "a", "--raw", "--json"),
    ("1 to 255 bytes, not 256", "listen", "x" * 256),
    ("1 to 255 bytes, not 0", "publish", "", "x"),
    ("give no payload", "publish", "a", "b", "--lines"),
    ("1 to 1048576", "create", "--max-payload", "2M"),
    ("octal", "create", "--mode", "rw"),
    ("no group", "create", "--group", "no such group"),
    ("0 to 55", "send", "a", "56"),
    ("a reason", "send", "a"),
]


@pytest.mark.parametrize("mistake", MISTAKES, ids=lambda mistake: mistake[0])
def test_a_bad_command_line_names_its_fault(bus, mistake):
    cause, command, *rest = mistake
    assert_ctl_refuses(2, cause, command, bus.path, *rest)


def test_so_does_an_empty_one():
    assert_ctl_refuses(2, "command is missing")


def test_a_command_has_help():
    assert "--if-missing" in ctl("create", "--help").output
