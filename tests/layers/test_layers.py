"""The layers of lib/ point one way, both in what a file includes and in what it calls."""

import graphlib
import re

import pytest

from fixtures.build import built, installed
from fixtures.processes import run
from fixtures.source import LAYERS, LIB, TEXT, code, folder_of, height


def includes():
    public = {"nudge.h", "nudge_jobs.h"}
    return {file: set(re.findall(r'^#include "(.*)"', code(file), re.M)) - public
            for file in TEXT}


def calls():
    """For each source of the static library, those whose symbols it uses."""
    source_of = {file.replace("/", "_"): file for file in TEXT}
    table = run(installed("nm"), "-A", "-P", "-g", built("libnudge.a")).output
    symbols = [(source_of[name], symbol, kind == "U") for name, symbol, kind
               in re.findall(r"\[(?:.*/)?(\S+\.c)\.o\]: (\S+) (\w)", table)]
    definer = {symbol: file for file, symbol, undefined in symbols if not undefined}
    graph = {file: set() for file, _, _ in symbols}
    for file, symbol, undefined in symbols:
        if undefined and symbol in definer:
            graph[file].add(definer[symbol])
    return graph


@pytest.fixture(params=[includes, calls])
def uses(request):
    graph = request.param()
    assert {"member/publish.c", "channel/write/writer.c"} <= graph.keys()
    assert graph["member/publish.c"]
    return graph


def edges(graph):
    return [(user, used) for user, all_used in graph.items() for used in sorted(all_used)]


def test_the_folders_are_the_layers():
    assert sorted(LAYERS) == sorted(path.name for path in LIB.iterdir() if path.is_dir())
    assert [file for file in TEXT if not folder_of(file)] == []


def test_every_include_names_its_layer():
    assert [edge for edge in edges(includes()) if edge[1] not in TEXT] == []


def test_nothing_uses_a_higher_layer(uses):
    assert [(user, used) for user, used in edges(uses) if height(used) > height(user)] == []


def test_reading_and_writing_use_only_what_they_share(uses):
    sides = {"channel/read", "channel/write"}
    assert [(user, used) for user, used in edges(uses) if height(user) == height(used)
            and folder_of(used) in sides - {folder_of(user)}] == []


def test_there_is_no_cycle(uses):
    graphlib.TopologicalSorter(uses).prepare()  # its error names the files


def knows_the_platform(file):
    return file.startswith("os/") or folder_of(file).endswith(("/linux", "/bsd"))


def test_only_the_back_ends_have_conditional_code():
    conditions = [(file, line) for file in TEXT if not knows_the_platform(file)
                  for line in re.findall(r"^#\s*(?:if|elif).*", code(file), re.M)]
    harmless = r"#ifndef NUDGE_\w+_H$|.*(__SANITIZE_THREAD__|__has_feature)"
    assert conditions
    assert [(file, line) for file, line in conditions if not re.match(harmless, line)] == []


def test_only_the_back_ends_include_one_platforms_files():
    assert [(user, used) for user, used in edges(includes())
            if re.search("/(linux|bsd)/", used) and not knows_the_platform(user)] == []
