#!/usr/bin/env python3
"""Write docs/reference.md from the headers. With --check, only tell whether it is current.

The header is read as paragraphs: a section's title, or code under an optional doc comment.
"""
import argparse
import re
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HEADER = ROOT / "include/nudge.h"
JOBS_HEADER = ROOT / "include/nudge_jobs.h"
REFERENCE = ROOT / "docs/reference.md"

PREAMBLE = """\
# Interface reference

Generated from [`nudge.h`](../include/nudge.h) and [`nudge_jobs.h`](../include/nudge_jobs.h) by
`docs/reference.py`. Read the [guide](guide.md) first."""

PARAGRAPH = re.compile(r"""
      /\*\ ==\ (?P<section>.*)\ ==\ \*/
    | (?:/\*\*(?P<doc>(?s:.*?))\*/\n)? (?P<code>(?:.+\n)+)
""", re.VERBOSE)
DECLARED = re.compile(r"^(?:NUDGE_API|typedef) [^(;]*?(\w+)[(;]|^((?:struct|enum) \w+) \{", re.M)
SCAFFOLDING = re.compile(r"#(if|endif|include|define NUDGE_(API|H|JOBS_H)\b)|/\* SPDX")
LITERAL = re.compile(r"@(\w+)|(\bnudge_\w+)\(\)|(`[^`]*`)|(\w+\(\)|\bNUDGE_\w+|-E[0-9A-Z]+|NULL)")


@dataclass
class Entry:
    name: str
    doc: str
    code: str


def link(name: str) -> str:
    return f"[`{name}`](#{name.replace(' ', '-')})"


def prose(text: str) -> str:
    def mark(match: re.Match[str]) -> str:
        parameter, function, marked, literal = match.groups()
        return link(function) if function else marked or f"`{parameter or literal}`"

    return LITERAL.sub(mark, " ".join(text.split()))


def markdown(comment: str) -> list[str]:
    """A doc comment has prose, samples indented by a tab, and labelled lines such as Return."""
    blocks = []
    for block in re.sub(r"^ \* ?", "", comment, flags=re.M).strip().split("\n\n"):
        if block.startswith("\t"):
            blocks.append(fenced(textwrap.dedent(block)))
        elif re.match(r"[A-Z]\w+: ", block):
            labelled = re.findall(r"^(\w+): (.*(?:\n .*)*)", block, flags=re.M)
            blocks.append("\n".join(f"- **{label}:** {prose(text)}" for label, text in labelled))
        elif block:
            blocks.append(prose(block))
    return blocks


def fenced(code: str) -> str:
    return f"```h\n{code.replace('NUDGE_API ', '').rstrip()}\n```"


def unwrapped(code: str) -> str:
    """Line a prototype's later lines up again, for when NUDGE_API has gone from its first."""
    return code.replace("\n" + " " * len("NUDGE_API "), "\n") if "NUDGE_API" in code else code


def parse(header: str) -> tuple[str, dict[str, list[Entry]]]:
    """Return the opening comment, and the entries of each section."""
    _, overview, body = re.split(r"/\*\*((?s:.*?))\*/\n", header, maxsplit=1)
    entries: list[Entry] = []
    sections = {"Basics": entries}
    for match in PARAGRAPH.finditer(body):
        if match["section"]:
            entries = sections.setdefault(match["section"], [])
        elif not SCAFFOLDING.match(match["code"]):
            declared = DECLARED.search(match["code"])
            name = declared[1] or declared[2] if declared else ""
            if name and not match["doc"]:
                sys.exit(f"{name} has no doc comment")
            entries.append(Entry(name, match["doc"] or "", unwrapped(match["code"])))
    return overview, sections


def render(header: str, jobs_header: str) -> str:
    overview, sections = parse(header)
    jobs_overview, jobs = parse(jobs_header)
    sections["Job queues"] = [Entry("", jobs_overview, "#include <nudge_jobs.h>"), *jobs["Basics"]]
    index = ["| Section | Declares |", "|---|---|"]
    body = []
    for title, entries in sections.items():
        names = ", ".join(link(entry.name) for entry in entries if entry.name)
        index.append(f"| [{title}](#{title.lower().replace(' ', '-')}) | {names} |")
        body.append(f"## {title}")
        for entry in sorted(entries, key=lambda entry: bool(entry.name)):  # constants first
            body += [f"### {entry.name}"] if entry.name else []
            body += [fenced(entry.code), *markdown(entry.doc)]
    return "\n\n".join([PREAMBLE, *markdown(overview), "\n".join(index), *body]) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    text = render(HEADER.read_text(), JOBS_HEADER.read_text())
    if not parser.parse_args().check:
        REFERENCE.write_text(text)
    elif REFERENCE.read_text() != text:
        sys.exit("docs/reference.md is out of date: run docs/reference.py")


if __name__ == "__main__":
    main()
