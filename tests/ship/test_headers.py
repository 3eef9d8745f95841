"""What the headers offer besides calls."""

import re

import pytest

from fixtures.build import ROOT, installed
from fixtures.processes import run
from fixtures.source import HEADERS

STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror", "-I", ROOT / "include"]


@pytest.mark.parametrize("compiler, language", [("gcc", "c"), ("g++", "c++"), ("clang++", "c++")])
def test_each_sized_struct_has_an_initialiser_that_is_quiet(folder, compiler, language):
    names = re.findall(r"^struct (\w+) \{\n\tsize_t size;", HEADERS, re.M)
    assert len(names) >= 5
    checks = "".join(f"{{ struct {name} a = {name.upper()}_INIT; bad |= a.size != sizeof a; }}"
                     for name in names)
    source = f"#include <nudge_jobs.h>\nint main(void) {{ int bad = 0; {checks} return bad; }}\n"
    run(installed(compiler), *STRICT, "-x", language, "-", "-o", folder / "a",
        stdin=source.encode())
    run(folder / "a")


def test_the_version_macros_are_the_projects():
    version = re.search(r"version: '(\d+)\.(\d+)\.(\d+)'", (ROOT / "meson.build").read_text())
    major, minor, patch = map(int, version.groups())
    source = (f"#include <nudge.h>\n#if NUDGE_VERSION_MAJOR != {major} || NUDGE_VERSION_MINOR != "
              f"{minor} || NUDGE_VERSION_NUMBER != {major * 10000 + minor * 100 + patch}\n"
              "#error change the version in nudge.h and in meson.build together\n#endif\n")
    run(installed("gcc"), *STRICT, "-E", "-", stdin=source.encode())
