"""Keeps the manual true."""

import re
import shlex
import sys

import pytest

from fixtures.build import ROOT, built, description, installed, sanitized, setting
from fixtures.processes import run
from fixtures.source import HEADERS

README, GUIDE = ROOT / "README.md", ROOT / "docs/guide.md"
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))]
MAN_PAGES = sorted(ROOT.glob("docs/man/*"))


def name_of(page):
    return page.name


def samples(page):
    """Yield each C block, and the line on which it starts."""
    text = page.read_text()
    for block in re.finditer(r"^ *```[cC] *\n(.*?)^ *```", text, re.M | re.S):
        yield block[1], text.count("\n", 0, block.start(1)) + 1


def anchors(page):
    text = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", text, re.M)}


def must_run(page, code):
    return page == GUIDE and "int main(" in code


@pytest.mark.parametrize("page, code, line", [
    pytest.param(page, code, line, id=f"{page.name}:{line}")
    for page in PAGES for code, line in samples(page)])
def test_every_sample_compiles_and_those_of_the_guide_run(folder, page, code, line):
    source, program = folder / "sample.c", folder / "sample"
    source.write_text(f'#line {line} "{page}"\n{code}')
    command = [*shlex.split(setting("compiler")), "-Wall", "-Wextra", "-Wno-unused-parameter",
               "-Wno-unused-function", "-Werror", "-I", ROOT / "include", source, "-o", program]
    if sanitized():
        command.append("-fsanitize=" + setting("sanitizers"))
    if must_run(page, code):
        library = built("libnudge.so")
        run(*command, "-pthread", library, f"-Wl,-rpath,{library.parent}")
        run(program)
    else:
        run(*command, "-c")


def test_the_guide_has_samples_that_run():
    assert any(must_run(GUIDE, code) for code, _ in samples(GUIDE))


def test_the_readme_shows_prefork_as_it_is():
    program = (ROOT / "examples/basic/prefork.c").read_text()
    assert program in [code for code, _ in samples(README)], "copy prefork.c to README.md"
    assert program.count("\n") <= 80


def test_the_reference_is_current():
    run(sys.executable, ROOT / "docs/reference.py", "--check")


@pytest.mark.parametrize("page", [README, GUIDE, ROOT / "docs/jobs.md",
                                  ROOT / "docs/man/nudge.7"], ids=name_of)
def test_the_guide_and_the_overview_name_only_what_exists(page):
    names = r"\b(?:nudge|NUDGE)_\w+\b(?!\.h)"
    declared = set(re.findall(names, HEADERS))
    assert set(re.findall(names, page.read_text())) - declared == set()


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_link_leads_somewhere(page):
    broken = []
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        if not target.exists() or anchor and anchor not in anchors(target):
            broken.append(f"{path}#{anchor}")
    assert broken == []


def test_the_readme_lists_each_page_once():
    table = README.read_text().split("## Documentation")[1]
    listed = [ROOT / path for path in re.findall(r"\]\(([^)]+\.(?:md|\d))\)", table)]
    assert sorted(listed) == sorted({*PAGES, *MAN_PAGES} - {README})


@pytest.mark.parametrize("page", MAN_PAGES, ids=name_of)
def test_the_man_pages_are_well_formed_mdoc(page):
    assert page.read_text().startswith(".Dd ")
    run(installed("mandoc"), "-T", "lint", "-W", "warning", page)


def help_of(program):
    """All that --help prints. nudge-bench has more for each of the scenarios that it lists."""
    text = run(program, "--help").output
    for scenario in re.findall(r"^  (\w+)", text.partition("\nScenarios:")[2], re.M):
        text += run(program, scenario, "--help").output
    return text


@pytest.mark.parametrize("page", [page for page in MAN_PAGES if page.suffix == ".1"], ids=name_of)
def test_a_man_page_has_the_options_of_its_programs_help(page):
    if page.stem not in description()["files"]:
        pytest.skip(f"this build has no {page.stem}")
    if page.stem == "nudge-bench" and sys.platform != "linux":
        pytest.skip("most scenarios need Linux")
    in_help = set(re.findall(r"--([a-z][a-z-]*)", help_of(built(page.stem))))
    in_page = set(re.findall(r"\bFl -([a-z][a-z-]*)", page.read_text()))
    # Some helps leave out the first two, and the last is an option of pg_config.
    assert in_page ^ in_help <= {"help", "version", "bindir"}
