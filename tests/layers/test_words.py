"""The names in lib/ say where things are, and the docs keep up with them."""

import re

import pytest

from fixtures.build import ROOT
from fixtures.source import ARCHITECTURE, HEADERS, TEXT, code, height


def test_a_function_in_a_header_has_that_headers_name():
    function = re.compile(r"^(?!typedef|_Static)\w[\w *]*[ *](\w+)\(", re.M)
    declared = [(file, name) for file in TEXT if file.endswith(".h") and height(file) > 0
                for name in function.findall(code(file))]
    assert ("channel/read/reader.h", "nu_reader_fetch") in declared
    assert [(file, name) for file, name in declared
            if not re.match(rf"(nu_)?{file.rpartition('/')[2][:-2]}_", name)] == []


def test_each_file_opens_with_its_name_and_job():
    assert [file for file, text in TEXT.items()
            if not re.match(rf"/\*(\n \*)? {file.rpartition('/')[2]}: \w", text)] == []


def test_the_protocol_lists_every_ordering_tag_and_where_it_is_explained():
    protocol = (ROOT / "docs/protocol.md").read_text()
    listed = dict(re.findall(r"^\| `\[(\w+)\]` .* `(\S+)` \|$", protocol, re.M))
    comments = "".join(re.findall(r"/\*.*?\*/", "".join(TEXT.values()), re.S))
    assert set(re.findall(r"(?<=\s)\[([a-z]+)\]", comments)) == listed.keys()
    assert [tag for tag, file in listed.items() if f"\n * [{tag}] " not in TEXT[file]] == []


@pytest.mark.parametrize("page", ["glossary.md", "protocol.md"])
def test_the_pages_name_only_files_that_exist(page):
    named = set(re.findall(r"`(\w+/[\w/]+\.[ch])`", (ROOT / "docs" / page).read_text()))
    assert named and named <= TEXT.keys()


def test_comments_name_only_files_and_functions_that_exist():
    everything = "".join(map(code, TEXT)) + HEADERS
    for file, text in TEXT.items():
        comments = "".join(re.findall(r"/\*.*?\*/", text, re.S))
        for name in re.findall(r"(?<![\w</])(?:\.\./)?([\w/]+\.[ch])\b", comments):
            assert any(f"/{other}".endswith(f"/{name}") for other in [*TEXT, "nudge.h"]), file
        for name in re.findall(r"\b((?:nu|nudge)_\w+)\(\)", comments):
            assert f"{name}(" in everything, file


@pytest.mark.parametrize("title", ["One send", "One publish"])
def test_a_walk_names_each_file_once_going_down_the_layers_and_then_up(title):
    walk = ARCHITECTURE.split(f"\n## {title}\n")[1].split("\n## ")[0]
    down, up = [re.findall(r"\]\(\.\./lib/(\S+?)\)", half) for half in walk.split("comes up them")]
    assert down and up and len({*down, *up}) == len(down + up)
    assert list(map(height, down)) == sorted(map(height, down), reverse=True)
    assert list(map(height, up)) == sorted(map(height, up))
    for function, file in re.findall(r"`(\w+)\(\)`,?\s+in\s+\[(\S+?)\]", walk):
        assert re.search(rf"^\w.*[ *]{function}\(", code(file), re.M), f"{file} lacks {function}"
