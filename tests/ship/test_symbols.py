"""What the libraries offer and ask for."""

import re
from pathlib import Path

import pytest

from fixtures.build import built, enabled, installed
from fixtures.processes import run
from fixtures.source import HEADERS


def defined(*arguments):
    table = run(installed("nm"), "--defined-only", "--extern-only", *arguments).output
    return set(re.findall(r"^\w+ [^A] (\S+)$", table, re.M))  # A is a version's own name


def dynamic(library, tag):
    return re.findall(rf"^ *{tag} +(\S+)$", run(installed("objdump"), "-p", library).output, re.M)


@pytest.fixture(autouse=True)
def shared(request):
    library = Path(request.config.getoption("shared_library") or built("libnudge.so"))
    if library.read_bytes()[:4] != b"\x7fELF" or any(
            re.match(r"lib(kqueue|.*san)\.", name) for name in dynamic(library, "NEEDED")):
        pytest.skip("needs a plain ELF build, without sanitizers or libkqueue")
    return library


def test_the_shared_library_exports_exactly_the_header(shared):
    declared = set(re.findall(r"^NUDGE_API [^(]*?(\w+)\(", HEADERS, re.M))
    exported = defined("--dynamic", shared)
    assert all("@@NUDGE_" in symbol for symbol in exported), "a symbol has no version"
    assert declared
    assert {symbol.split("@")[0] for symbol in exported} == declared, "see lib/nudge.map"
    assert dynamic(shared, "SONAME") == ["libnudge.so.1"]


def test_the_shared_library_needs_only_libc_and_liburcu(shared):
    needed = dynamic(shared, "NEEDED")
    assert needed
    # The loader is part of libc, as libpthread was before glibc 2.34.
    assert [name for name in needed if not re.match(r"liburcu|libc\.|ld-|libpthread\.", name)] == []


def test_only_a_debug_build_can_abort_exit_or_print(shared, request):
    table = run(installed("nm"), "--dynamic", "--undefined-only", shared).output
    calls = set(re.findall(r"U (\w+)", table))
    assert "mmap64" in calls or "mmap" in calls
    ending = {name for name in calls if re.fullmatch(
        r"_*(assert\w*|abort|[eE]xit|v?f?printf(_chk)?|f?puts|perror|v?(err|warn)x?|syslog)", name)}
    is_debug = not request.config.getoption("shared_library") and enabled("assertions")
    assert ending == ({"__assert_fail"} if is_debug else set())


def test_the_static_library_takes_none_of_its_hosts_names():
    names = defined(built("libnudge.a"))
    assert names
    assert sorted(name for name in names if not name.startswith(("nudge_", "nu_"))) == []
