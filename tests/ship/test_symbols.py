"""Checks what the libraries offer and ask for. Usage: test_symbols.py TEST SHARED STATIC"""
import re
import subprocess
import sys
from pathlib import Path

HEADER = Path(__file__).resolve().parents[2] / "include/nudge.h"
SHARED, STATIC = sys.argv[2:]


def run(*command):
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE).stdout


def defined(*arguments):
    table = run("nm", "--defined-only", "--extern-only", *arguments)
    return set(re.findall(r"^\w+ [^A] (\S+)$", table, re.M))  # A is a version's own name


def dynamic(tag):
    return re.findall(rf"^ *{tag} +(\S+)$", run("objdump", "-p", SHARED), re.M)


def the_shared_library_exports_exactly_the_header():
    declared = set(re.findall(r"^NUDGE_API [^(]*?(\w+)\(", HEADER.read_text(), re.M))
    exported = defined("--dynamic", SHARED)
    assert all("@@NUDGE_" in symbol for symbol in exported), "a symbol has no version"
    differences = declared ^ {symbol.split("@")[0] for symbol in exported}
    assert declared and not differences, f"nudge.h and lib/nudge.map differ in {differences}"
    assert dynamic("SONAME") == ["libnudge.so.1"]


def the_shared_library_needs_only_libc_and_liburcu():
    needed = dynamic("NEEDED")
    # The loader is part of libc, as libpthread was before glibc 2.34.
    assert needed and all(re.match(r"liburcu|libc\.|ld-|libpthread\.", name)
                          for name in needed), needed


def the_static_library_takes_none_of_its_hosts_names():
    names = defined(STATIC)
    strays = sorted(name for name in names if not name.startswith(("nudge_", "nu_")))
    assert names and not strays, strays


if Path(SHARED).read_bytes()[:4] != b"\x7fELF" or any(
        re.match(r"lib(kqueue|.*san)\.", name) for name in dynamic("NEEDED")):
    print("needs a plain ELF build, without sanitizers or libkqueue")
    sys.exit(77)
globals()[sys.argv[1]]()
