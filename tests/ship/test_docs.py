"""Keeps the manual true. Usage: test_docs.py TEST LIBRARY COMPILER..."""
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
README, GUIDE = ROOT / "README.md", ROOT / "docs/guide.md"
PAGES = [README, *sorted(ROOT.glob("docs/**/*.md"))]
MAN_PAGES = sorted(ROOT.glob("docs/man/*"))
LIBRARY, COMPILER = Path(sys.argv[2]).resolve(), sys.argv[3:]


def samples(page):
    """Yield each C block, and the line on which it starts."""
    text = page.read_text()
    for block in re.finditer(r"^ *```[cC] *\n(.*?)^ *```", text, re.M | re.S):
        yield block[1], text.count("\n", 0, block.start(1)) + 1


def anchors(page):
    text = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", text, re.M)}


def every_sample_compiles_and_those_of_the_guide_run():
    compiled = ran = 0
    with tempfile.TemporaryDirectory() as directory:
        source, program = Path(directory, "sample.c"), Path(directory, "sample")
        command = [*COMPILER, "-Wall", "-Wextra", "-Wno-unused-parameter", "-Wno-unused-function",
                   "-Werror", "-I", ROOT / "include", source, "-o", program]
        for page in PAGES:
            for code, line in samples(page):
                source.write_text(f'#line {line} "{page}"\n{code}')
                if page == GUIDE and "int main(" in code:
                    subprocess.run([*command, "-pthread", LIBRARY, f"-Wl,-rpath,{LIBRARY.parent}"],
                                   check=True)
                    subprocess.run([program], check=True, timeout=60)
                    ran += 1
                else:
                    subprocess.run([*command, "-c"], check=True)
                compiled += 1
    print(f"{compiled} samples compiled, and {ran} of them ran")
    assert compiled and ran


def the_readme_shows_prefork_as_it_is():
    program = (ROOT / "examples/basic/prefork.c").read_text()
    assert program in [code for code, _ in samples(README)], "copy examples/basic/prefork.c to README.md"
    assert program.count("\n") <= 80


def the_reference_is_current():
    subprocess.run([sys.executable, ROOT / "docs/reference.py", "--check"], check=True)


def the_guide_and_the_overview_name_only_what_exists():
    names = r"\b(?:nudge|NUDGE)_\w+"
    declared = set(re.findall(names, (ROOT / "include/nudge.h").read_text()))
    for page in (README, GUIDE, ROOT / "docs/man/nudge.7"):
        unknown = set(re.findall(names, page.read_text())) - declared
        assert not unknown, f"{page.name} names {unknown}"


def every_link_leads_somewhere():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or anchor and anchor not in anchors(target):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken, broken


def the_man_pages_are_well_formed():
    if not shutil.which("mandoc"):
        print("needs mandoc")
        sys.exit(77)
    subprocess.run(["mandoc", "-T", "lint", "-W", "warning", *MAN_PAGES], check=True)


globals()[sys.argv[1]]()
