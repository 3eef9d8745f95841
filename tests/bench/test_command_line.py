"""What nudge-bench takes on its command line, and what it prints for a person."""

import os
import re

import pytest

from fixtures.bench import MOMENT, bench
from fixtures.build import linux_only

MISTAKES = {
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
LINUX_MISTAKES = {
    "roundtrip --mode warm": "asleep",
    "roundtrip --mode hot --contenders futex": "none of --contenders",
    "stream --size 64,100": "multiple of 8, not 100",
    "stream --channels 65537": "from 1 to 65536",
    "stream --one-reader-each": "takes --channels",
    "stream --one-reader-each --channels 2 --subscribers 2": "in place of --subscribers",
    "stream --one-reader-each --channels 2,1001": "at most 1000 channels, not 1001",
    "server --channels 8000 --listeners 8000": "the limit is 8000",
    "server --preset 2 --listeners 5": "one or the other",
}


@pytest.mark.parametrize("command", [
    *MISTAKES, *(pytest.param(command, marks=linux_only) for command in LINUX_MISTAKES)])
def test_a_mistake_is_named_and_nothing_runs(command):
    done = bench(*command.split(), status=2)
    assert done.output == ""
    assert (MISTAKES | LINUX_MISTAKES)[command] in done.log


def test_options_as_people_type_them():
    done = bench("Storm", "--senders", " 1, 2,", "--contenders", "NUDGE , nudge", *MOMENT)
    assert done.output.count("\n  nudge ") == 2


def test_table():
    done = bench("storm", "--senders", "2", *MOMENT)
    assert done.log == ""
    assert re.search(r"storm: senders=2 .*\n  contender +sends/s +spread", done.output)
    assert re.search(r"\n  nudge .* x kill-always, .* x kill-if-zero\n", done.output)


def test_progress_shows_on_a_terminal(stack):
    screen, terminal = os.openpty()
    stack.callback(os.close, screen)
    stack.callback(os.close, terminal)
    bench("storm", "--senders", "1", "--contenders", "nudge", *MOMENT, stderr=terminal)
    os.write(terminal, b"the end")
    shown = b""
    while not shown.endswith(b"the end"):
        shown += os.read(screen, 1000)
    assert b"storm, run 1 of 1: nudge" in shown
